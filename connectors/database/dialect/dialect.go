// Package dialect says, as data, what each kind of server can be made to compute exactly as rowmill does.
// A dialect needs no connection: it is a table of templates that starts as a copy of its parent's.
//
// In a template, {0}, {1}… stand for the arguments, which get parentheses where they need them, {*} for all of them
// with commas between, and {type} for the server's name of the result's type. {0=} and {0<} are an argument in its
// Equality and Ordering form. An empty or absent template means that the server cannot do it, so it runs locally.
package dialect

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Templates holds a template for each class of types, or for each signature.
//
// The classes are null, bool, int32, int64, float32, float64, decimal, string, binary, date, time, timestamp,
// instant (a timestamp with a zone), interval, list and struct.
type Templates map[string]string

// Set gives one template to several keys.
func (t Templates) Set(template string, keys ...string) {
	for _, key := range keys {
		t[key] = template
	}
}

// Add copies in the entries of more, over any that have the same keys.
func (t Templates) Add(more Templates) { maps.Copy(t, more) }

// Of returns the template for a type's class.
func (t Templates) Of(of types.Type) string { return t[Class(of)] }

// Class returns the key under which templates list a type.
func Class(t types.Type) string {
	if t.Zone != "" {
		return "instant"
	}
	return t.Kind.String()
}

// Dialect describes one kind of server.
type Dialect struct {
	// Name is what users write to choose the dialect, and Title what messages call the server.
	Name, Title string
	// Products are words, in lower case, one of which is in the server's name or version.
	Products []string
	// Oldest is the first major version that the dialect is detected for.
	Oldest int
	// Session are the statements that every new connection runs first.
	Session []string
	// Variants are tried in order on the first connection.
	Variants []Variant
	// OneSession says that a second connection could be blocked by the first.
	OneSession bool
	// CachesTables says that a connection goes on reading a table as it was, after another has changed it.
	CachesTables bool

	Syntax
	Storage
	Queries
	Writing

	signatures map[string][]Signature
}

// Variant changes a dialect for a server on which a query gives any row.
type Variant struct {
	When   string
	Change func(*Dialect)
}

// Storage says how the server's types and ours correspond.
type Storage struct {
	// Types name the type of a new column, and Casts, where it differs, the type in a CAST.
	// {p} and {s} are a decimal's precision and scale.
	Types, Casts Templates
	// WideDecimal, unless empty, is the column type for decimals of more than ExactDigits digits.
	WideDecimal string
	ExactDigits int
	// Natives say how to read the types that the server has these names for. The key "*" serves any that is not listed.
	Natives map[string]Native
	// Declared, unless nil, replaces Natives for a server whose type names are free text.
	Declared func(name string) Native
	// Declarations lists the type names of the table {0} in the schema {1}, which are strings or null,
	// since a generic driver may report only a part of them.
	Declarations string
	// Sniff gives the name, as types.Parse reads it, of the type of a value in a loose column, or null.
	Sniff string
	// Regular holds, for a server that does not enforce types, a test that a value is stored as the templates assume.
	// A column is checked before the server computes with it.
	Regular Templates
	// Storable passes a value on to a new table, but fails for one that the table would change.
	Storable Templates
	// AsText gives values as text that reads back exactly, for generic drivers, which would round or drop them.
	AsText Templates
	// Pack, unless empty, is a function that joins values into such text, with nothing for a null.
	// Numbers and moments are then fetched through a generic driver as one column.
	Pack string
}

// Native says how to read one of the server's types.
type Native struct {
	// Type replaces the route's reading, unless it is the zero value. An instant gets the default zone.
	Type types.Type
	// Read, unless empty, turns the column into one that behaves as Type does.
	Read string
	// Loose says that the values decide the type.
	Loose bool
	// Opaque says that the column can be fetched but not computed with.
	Opaque bool
}

// Queries says what a SELECT can do.
type Queries struct {
	// Equality gives a value in a form that is equal exactly when it is for us, and Ordering in one that also sorts so.
	Equality, Ordering Templates
	// Functions are the scalar functions, operators and casts, by Signature. IN and CASE need no entry,
	// and nor does a comparison that the Equality or Ordering forms make exact.
	Functions Templates
	// Aggregates are by Signature too. {distinct} is the place of that word. {over} follows each call that can take a
	// window, so a template without it is never one. row_number, rank and the like are listed here.
	Aggregates Templates
	// Superset holds, by Signature, conditions that are true of at least the rows that ours are true of.
	// They spare a download where the exact condition has to run locally.
	Superset Templates
	// Booleans says that a condition is also a value.
	Booleans bool
	// With says that steps may be named in a WITH clause. Otherwise they nest.
	With bool
	// KeepsOrder says that selecting columns from a sorted subquery keeps its order.
	KeepsOrder bool
	// NullOrder says that NULLS FIRST and NULLS LAST are understood.
	NullOrder bool
	// Limit takes a count; Offset takes a count and the number of rows to skip.
	Limit, Offset string
	// MaxLimit, if positive, is the most that a count and the rows to skip may come to.
	MaxLimit int64
	// AnyOrder, unless empty, is the clause for a window function that must have an order, where any will do.
	AnyOrder string
	// Shift, for a server without our intervals, moves the timestamp {0} by {1} of the {unit} month, day, hour, minute or second.
	Shift string
	// SemiJoins says that joins are written instead of EXISTS: LEFT SEMI JOIN, and LEFT ANTI JOIN if AntiJoins says so too.
	SemiJoins, AntiJoins bool
	// Fence ends a subquery so that the server neither merges it with the outer query nor moves conditions into it.
	Fence string
	// FullJoin says that FULL JOIN works, given an equality.
	FullJoin bool
	// JoinsOnColumns says that a join on a computed key is fast only if the key is stored first.
	JoinsOnColumns bool
	// NullSafeKey, unless empty, replaces is_not_distinct in a join. {2} is some value of the keys' type.
	NullSafeKey string
	// Expand follows a table and repeats each row {0} times, which is positive, under the alias {1}.
	// ExpandIndex, given that alias, numbers the copies from 0.
	Expand, ExpandIndex string
	// SubtractsFrames says that a sliding window subtracts the rows that leave it, which is not exact for floats.
	SubtractsFrames bool
	// Tables lists the schema, name and kind of each table, for a route that has no catalogue call.
	Tables string
	// RowEstimate gives roughly the number of rows of the table {0}, whose name {1} is as a string, without reading it.
	RowEstimate string
}

// Transactions says what a rollback undoes.
type Transactions uint8

// The extents of a transaction.
const (
	NoTransactions Transactions = iota
	RowTransactions
	FullTransactions // tables that were created, dropped or renamed too
)

// Insert is a way of sending rows through a generic driver.
type Insert uint8

// The ways of inserting.
const (
	InsertParameters Insert = iota // arrays of bound parameters, if the route has them
	InsertLiterals                 // a VALUES list of literals
	InsertArrays                   // one array literal for each column, through unnest
	InsertPacked                   // many rows in one string literal, which HiveQL takes apart
)

// Writing says how tables are made and filled. Rows go to a staging table, which then takes the real name.
type Writing struct {
	Transactions Transactions
	Insert       Insert
	// Create returns the statement that makes a table, from a query if it has one.
	Create func(d *Dialect, table TableDef) (string, error)
	// CreateAs says that a table made from a query gets the types of the query's casts.
	CreateAs bool
	// TableOptions are the names of the options that Create understands. Others only tune other servers, and are ignored.
	TableOptions []string
	// Rename gives the table {0} the name {1}, which is {2} without its schema.
	// Without it, Replace can only exchange the rows of a table, in a transaction.
	Rename []string
	// Swap, unless empty, renames {0} to {1} and {2} to {0} in one step.
	Swap string
	// Analyze, unless empty, gathers the statistics of a table that was just loaded.
	Analyze string
}

// TableDef is a table to be created. Its names are quoted.
type TableDef struct {
	Name string
	// Columns is the list of names and types, without parentheses.
	Columns string
	// Query, unless empty, gives the rows.
	Query string
	// Options hold quoted column names, under the name of a Load option such as DistributeBy.
	Options map[string][]string
}

// Derive returns a copy of d with changes.
func (d *Dialect) Derive(change func(*Dialect)) *Dialect {
	child := *d
	for _, table := range []*Templates{
		&child.Types, &child.Casts, &child.Regular, &child.Storable, &child.AsText, &child.Literals,
		&child.Equality, &child.Ordering, &child.Functions, &child.Aggregates, &child.Superset,
	} {
		inherited := *table
		*table = Templates{}
		table.Add(inherited)
	}
	child.Natives = map[string]Native{}
	maps.Copy(child.Natives, d.Natives)
	child.Session, child.Variants = slices.Clip(d.Session), slices.Clip(d.Variants)
	child.Oldest = 0 // versions are not inherited
	change(&child)
	child.index()
	return &child
}

// All returns the dialects, the more specific before those that their servers also claim to be.
func All() []*Dialect {
	return []*Dialect{Spark, Hive, Aster, MariaDB, MySQL, PostgreSQL, SQLite, ANSI}
}

// Named returns the dialect that a user asked for.
func Named(name string) (*Dialect, error) {
	var names []string
	for _, d := range All() {
		names = append(names, d.Name)
	}
	i, err := types.Find("dialect", name, names)
	if err != nil {
		return nil, err
	}
	return All()[i], nil
}

// Detect returns the dialect of a server, which is ANSI for one that is not known.
func Detect(product, version string) *Dialect {
	said := strings.ToLower(" " + product + " " + version)
	digits, _, _ := strings.Cut(version, ".")
	major, unknown := strconv.Atoi(digits)
	for _, d := range All() {
		if (unknown != nil || major >= d.Oldest) && slices.ContainsFunc(d.Products, func(word string) bool { return strings.Contains(said, word) }) {
			return d
		}
	}
	return ANSI
}
