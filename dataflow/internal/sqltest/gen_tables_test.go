package sqltest

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dataflow"
)

// smallRows is the size of all but the occasional large table.
const smallRows = 150

// kind is a type, and what is known of the values that decides what may be done with them.
type kind int

const (
	integer kind = iota
	// extreme integers reach the ends of int64, so they take no arithmetic.
	extreme
	// quarters are floats that are small multiples of 1/4, whose sums are exact in any order.
	quarters
	// wild floats hold NaN, infinities and -0.
	wild
	decimal
	text
	boolean
	date
	timestamp
	// single floats are float32, with the values of quarters.
	single
	clock
	// huge decimals need both halves of 128 bits.
	huge
	// numbers are lists of integers.
	numbers
	// inexact floats may differ between engines in their last digits, so they are only ever results.
	inexact
)

var typeNames = [...]string{
	"bigint", "bigint", "double", "double", "decimal(12,2)", "varchar", "boolean", "date", "timestamp", "real", "time", "decimal(30,4)", "bigint[]",
}

type column struct {
	name string
	kind kind
}

// relation is something that FROM can read.
type relation struct {
	sql     string
	columns []column
	// unique, unless nil, are columns that tell all the rows apart.
	unique []string
	// rows is the most that it may have.
	rows int
}

// generator makes random tables, and random queries whose results do not depend on any order that SQL leaves open.
type generator struct {
	*rand.Rand
	tables []relation
	names  int
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) anyKind() kind {
	return pick(g, integer, integer, integer, extreme, quarters, wild, decimal, text, text, boolean, date, timestamp, pick(g, single, clock, huge, numbers))
}

func (g *generator) name(prefix string) string {
	g.names++
	return prefix + strconv.Itoa(g.names)
}

var (
	words = []string{
		"", "a", "A", "ab", "abc", "b", " a ", "a b", "ba", "é", "éa", "Ünï", "日本語", "日本", "😀x", "12", "-7", "a%", "a_b", "it''s", "a,b,,c",
		"prefix shared by long one", "prefix shared by long two", "abcdefgh", "abcdefghi", "abcdefghijklmnop", "zz",
	}
	extremes = []string{
		"-9223372036854775808", "-9223372036854775807", "9223372036854775807", "9223372036854775806", "0", "1", "-1",
		"2147483647", "2147483648", "-2147483649", "4294967296", "9007199254740993", "255", "65536",
	}
	wilds = []string{"nan", "inf", "-inf", "0.0", "-0.0", "1.5", "-1.5", "1e308", "-1e308", "5e-324", "0.1", "2", "1e-7"}
	days  = []string{
		"1970-01-01", "1969-12-31", "2000-02-29", "2010-01-01", "2010-01-31", "2012-12-31", "2013-01-01", "2013-01-02", "2013-01-05",
		"2013-03-10", "2013-11-03", "2013-12-30", "1900-03-01", "2100-02-28",
	}
)

// spelling returns a value as text that casts to its type. Spread is how many different numbers there are.
func (g *generator) spelling(k kind, spread int) string {
	number := g.IntN(spread) - spread/4
	switch k {
	case integer, numbers:
		return strconv.Itoa(number)
	case extreme:
		return pick(g, extremes...)
	case quarters, single:
		return fmt.Sprint(float64(number) / 4)
	case wild:
		return pick(g, wilds...)
	case decimal:
		return fmt.Sprintf("%.2f", float64(number)*0.35)
	case text:
		if spread > len(words) && g.oneIn(2) {
			return pick(g, words...) + strconv.Itoa(number)
		}
		return pick(g, words...)
	case boolean:
		return pick(g, "true", "false")
	case clock:
		return pick(g, "00:00:00", "00:00:01", "09:30:00", "12:00:00", "23:59:59.999999")
	case huge:
		return pick(g, "", "-") + pick(g, "0.0001", "1", "1844674407370955.1616", "922337203685477.5808", "12345678901234567890123.4567")
	case date:
		return pick(g, days...)
	}
	return pick(g, days...) + pick(g, " 00:00:00", " 00:00:00", " 01:30:00", " 12:00:01", " 23:59:59.999999")
}

// listOf makes lists of several lengths from an integer.
func listOf(n string) string {
	return strings.ReplaceAll("case when N = 0 then []::bigint[] when N % 2 = 0 then [N // 4] when N % 2 <> 0 then [N // 4, N] end", "N", n)
}

// load makes three tables in both engines, and returns the rows of the largest.
func (g *generator) load(t *testing.T, judge *oracle) (tables dataflow.Tables, largest int) {
	tables = dataflow.Tables{}
	for i := range 3 {
		rows := pick(g, 0, 1, 4, 8, 8, 12, 12, 12, 16, 16, 20, 20, 20, 25, 25, 30, 30, 40, 60, smallRows)
		if i == 0 && g.oneIn(8) {
			rows = 5000 + g.IntN(5000)
		}
		table, query := g.table("t"+strconv.Itoa(i), rows)
		f := dataflow.SQL(t.Context(), query)
		if g.oneIn(2) {
			f = f.Cache(t.Context()) // with dictionaries and statistics
		} else if plain, err := f.Collect(t.Context()); err != nil {
			f = dataflow.Failed(err)
		} else {
			f = dataflow.FromTable(plain)
		}
		if f.Err() != nil {
			t.Fatal(f.Err())
		}
		judge.create(table.sql, query)
		tables[table.sql], g.tables, largest = f, append(g.tables, table), max(largest, rows)
	}
	return tables, largest
}

func (g *generator) table(name string, rows int) (relation, string) {
	r := relation{sql: name, unique: []string{"id"}, rows: rows, columns: []column{
		{"id", integer}, {"i", integer}, {"j", integer}, {"x", extreme}, {"f", quarters}, {"w", wild},
		{"d", decimal}, {"s", text}, {"u", text}, {"b", boolean}, {"dt", date}, {"ts", timestamp},
		{"r", single}, {"tm", clock}, {"h", huge}, {"l", numbers},
	}}
	cells := make([][]string, rows+1)
	var casts []string
	for position, c := range r.columns {
		typeName := typeNames[c.kind]
		if c.name == "j" {
			typeName = "integer"
		}
		value := fmt.Sprintf("nullif(split_part(line, '|', %d), '?')", position+1)
		if c.kind == numbers {
			value = listOf(value + "::bigint")
		}
		casts = append(casts, fmt.Sprintf("cast(%s as %s) as %s", value, typeName, c.name))
		spread, nulls, skew := pick(g, 3, 5, 8, 8, 8, 12, 20, 1000), pick(g, 0, 0, 0, 0, 0, 10, 10, 10, 10, 10, 10, 30, 30, 30, 60, 100), pick(g, 0, 0, 0, 80)
		common := g.spelling(c.kind, spread)
		for row := range cells {
			cell := g.spelling(c.kind, spread)
			switch {
			case c.name == "id":
				cell = strconv.Itoa(row)
			case g.IntN(100) < nulls:
				cell = "?"
			case g.IntN(100) < skew:
				cell = common
			}
			cells[row] = append(cells[row], cell)
		}
	}
	lines := make([]string, len(cells))
	for i, row := range cells {
		lines[i] = strings.Join(row, "|")
	}
	// Splitting gives at least one line, so there is one too many.
	const query = "select %s from unnest(string_split('%s', ';')) v(line) limit %d"
	return r, fmt.Sprintf(query, strings.Join(casts, ", "), strings.Join(lines, ";"), rows)
}
