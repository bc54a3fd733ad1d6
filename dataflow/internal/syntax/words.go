package syntax

import "strings"

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for _, w := range strings.Fields(words) {
		set[w] = true
	}
	return set
}

// reserved are the words that are never an alias without AS, and are a column only where nothing else could be meant.
var reserved = setOf(`all and anti as asc asof between by case collate cross desc distinct else end escape except fetch
	for from full glob group having ilike in inner intersect into is isnull join lateral left like limit minus natural not
	notnull null nulls offset on or order outer over pivot positional qualify regexp right rlike select semi similar
	tablesample then union unpivot using when where window with within true false`)

// followers are the words and marks that may come straight after a column.
var followers = setOf(`, ) ] } ; . :: = == <> != < <= > >= + - * / // % || and as asc between desc else end except from
	group having ilike in intersect is join like limit not nulls offset or order qualify rows range then union when where`)

var intervalUnits = setOf(`microsecond millisecond second minute hour day week month quarter year
	microseconds milliseconds seconds minutes hours days weeks months quarters years`)

// unsupported gives what to say of a word or mark of other dialects, where the parser meets it and cannot go on.
var unsupported = map[string]string{
	"^":           "the operator ^ is not supported; use pow(x, y)",
	"**":          "the operator ** is not supported; use pow(x, y)",
	"~":           "the operator ~ is not supported; use regexp_like(s, pattern)",
	"!~":          "the operator !~ is not supported; use not regexp_like(s, pattern)",
	"!":           "the operator ! is not supported; use NOT",
	"&":           "the operator & is not supported; for conditions use AND",
	"&&":          "the operator && is not supported; use AND",
	"|":           "the operator | is not supported; for conditions use OR",
	"<<":          "the operator << is not supported",
	">>":          "the operator >> is not supported",
	"<=>":         "the operator <=> is not supported; use IS NOT DISTINCT FROM",
	"->":          "the operator -> is not supported; for JSON use json_get(s, path)",
	"->>":         "the operator ->> is not supported; use json_get(s, path)",
	"$":           "$ is not supported; a parameter is ? or :name",
	"asof":        "ASOF JOIN is not supported",
	"collate":     "COLLATE is not supported; strings compare by their bytes",
	"exclude":     "EXCLUDE is not supported here",
	"fetch":       "FETCH is not supported; use LIMIT",
	"for":         "FOR is not supported here",
	"glob":        "GLOB is not supported; use LIKE or regexp_like",
	"groups":      "a GROUPS frame is not supported; use ROWS or RANGE",
	"ignore":      "IGNORE NULLS is not supported; first and last skip nulls",
	"into":        "SELECT INTO is not supported",
	"isnull":      "ISNULL is not supported; use IS NULL",
	"lateral":     "LATERAL is not supported",
	"minus":       "MINUS is not supported; use EXCEPT",
	"notnull":     "NOTNULL is not supported; use IS NOT NULL",
	"percent":     "PERCENT is not supported",
	"positional":  "POSITIONAL JOIN is not supported",
	"regexp":      "REGEXP is not supported; use regexp_like(s, pattern)",
	"respect":     "RESPECT NULLS is not supported",
	"rlike":       "RLIKE is not supported; use regexp_like(s, pattern)",
	"similar":     "SIMILAR TO is not supported; use regexp_like(s, pattern)",
	"tablesample": "TABLESAMPLE is not supported; use the Sample verb",
	"unpivot":     "UNPIVOT is not supported; use the Unpivot verb",
	"within":      "WITHIN GROUP is not supported; use quantile(x, p), or ORDER BY inside the call",
}

// otherStatements start SQL that is not a query.
var otherStatements = setOf(`alter analyze attach begin call commit copy create delete detach drop export grant import insert
	install load merge pragma revoke rollback set show summarize truncate update use vacuum`)
