package odbc

import (
	"runtime"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
)

// quirks is what is known of one driver.
type quirks struct {
	// names are words, in lower case, one of which is in the driver's name or in that of its file.
	names []string
	// settings are added to a connection string that does not have them.
	settings []string
	// narrowCalls says that the driver has no wide functions and speaks UTF-8, which the manager would mangle.
	narrowCalls bool
	// narrowText says that its narrow text is UTF-8, which is faster to fetch than wide text.
	narrowText bool
	// onlyText says that the driver's conversions cannot be trusted, so that every value is exchanged as text.
	onlyText bool
	// singleBinaries says that it gives every binary in an array of parameters the length of the first.
	singleBinaries bool
	// lazyWrites says that a write which starts with WITH never runs, unless its cursor is static.
	lazyWrites bool
	// singleRows says that it cannot give a long value again within a block, although it claims to.
	singleRows bool
	// cancelFetch, unless empty, is what a second connection runs to stop a fetch from the cursor named %s,
	// for a driver that ignores SQLCancel then.
	cancelFetch string
	// fragileFetch says that SQLCancel during a fetch frees what the fetch is using.
	fragileFetch bool
	// column, unless nil, corrects the description of a column.
	column func(column *route.Column, sqlType int16, size uint)
}

var knownDrivers = []quirks{
	{
		names: []string{"psqlodbc", "postgres"},
		// Without a cursor, psqlODBC holds the whole result in memory. The protocol setting spares a savepoint for each statement.
		settings:    []string{"UseDeclareFetch=1", "Fetch=16384", "BoolsAsChar=0", "LFConversion=0", "ByteaAsLongVarBinary=1", "Protocol=7.4-1"},
		narrowText:  runtime.GOOS != "windows",
		cancelFetch: "select pg_cancel_backend(pid) from pg_stat_activity where pid <> pg_backend_pid() and strpos(query, '%s') > 0",
		column: func(column *route.Column, _ int16, _ uint) {
			if column.Native == "" { // the one type that it has no name for
				column.Native = "interval"
			}
			if column.Type.Equal(types.Decimal(28, 6)) { // what it says of a numeric without a size
				column.Type, column.Loose = route.DecimalType(0, 0)
			}
		},
	},
	{
		names: []string{"hive", "spark"},
		// Simba's drivers, which most vendors ship, would rewrite the SQL and describe text as 255 characters wide.
		settings: []string{"UseNativeQuery=1", "DefaultStringColumnLength=32767", "UseUnicodeSqlCharacterTypes=1"},
	},
	{
		names: []string{"sqlite"},
		// Without LongNames it cuts a column's name at a point. The dialect turns the table prefixes off again.
		settings:    []string{"BigInt=1", "StepAPI=1", "Timeout=10000", "NoWCHAR=1", "LongNames=1"},
		narrowCalls: runtime.GOOS != "windows", narrowText: runtime.GOOS != "windows", onlyText: true, singleBinaries: true, lazyWrites: true,
		column: func(column *route.Column, _ int16, _ uint) { // it gives an expression one of these names
			column.Loose = slices.Contains([]string{"varchar", "integer", "double", "blob", "decimal", "numeric"}, column.Native)
		},
	},
	{
		names:        []string{"maodbc", "mariadb", "myodbc", "mysql"},
		settings:     []string{"CHARSET=utf8mb4", "NO_CACHE=1", "FORWARDONLY=1"},
		narrowText:   runtime.GOOS != "windows",
		fragileFetch: true, singleRows: true,
		column: func(column *route.Column, sqlType int16, _ uint) {
			if sqlType == TypeBit {
				column.Native = "bit(1)"
			}
		},
	},
}

func quirksOf(driver string) quirks {
	driver = strings.ToLower(driver)
	for _, known := range knownDrivers {
		if slices.ContainsFunc(known.names, func(name string) bool { return strings.Contains(driver, name) }) {
			return known
		}
	}
	return quirks{}
}

// Summary returns the parts of a connection string that say where it leads, which are no secret.
func Summary(text string) string {
	var parts []string
	settings := settingsOf(text)
	for _, key := range []string{"dsn", "server", "servername", "host", "database"} {
		if settings[key] != "" {
			parts = append(parts, settings[key])
		}
	}
	return strings.Join(parts, "/")
}

// Setting returns a value of a connection string or an odbc: URL, given its key in lower case.
func Setting(text, key string) string { return settingsOf(strings.TrimPrefix(text, "odbc:"))[key] }

// settingsOf returns the values of a connection string, under its keys in lower case.
func settingsOf(text string) map[string]string {
	settings := map[string]string{}
	for text != "" {
		key, rest, _ := strings.Cut(text, "=")
		key, rest = key[strings.LastIndexByte(key, ';')+1:], strings.TrimSpace(rest)
		var value string
		if braced, ok := strings.CutPrefix(rest, "{"); ok {
			for value, text, _ = strings.Cut(braced, "}"); strings.HasPrefix(text, "}"); value += "}" + rest {
				rest, text, _ = strings.Cut(text[1:], "}")
			}
		} else {
			value, text, _ = strings.Cut(rest, ";")
		}
		settings[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
	}
	return settings
}

// complete adds the login and the driver's settings to a connection string.
func complete(text string, login route.Login, known quirks) string {
	given := settingsOf(text)
	parts := []string{strings.TrimRight(text, "; ")}
	for _, setting := range known.settings {
		key, _, _ := strings.Cut(setting, "=")
		if _, set := given[strings.ToLower(key)]; !set {
			parts = append(parts, setting)
		}
	}
	if login.User != "" {
		parts = append(parts, "UID="+quoteValue(login.User))
	}
	if login.Password != "" {
		parts = append(parts, "PWD="+quoteValue(login.Password))
	}
	return strings.Join(parts, ";")
}

// quoteValue uses braces only where they are needed, since some drivers take them literally.
func quoteValue(value string) string {
	if !strings.ContainsAny(value, ";{}=%+ ") {
		return value
	}
	return "{" + strings.ReplaceAll(value, "}", "}}") + "}"
}
