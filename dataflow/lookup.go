package dataflow

import (
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// LastMatch makes Lookup take the last of several matching entries instead of the first.
func LastMatch() Option { return Option{name: "LastMatch"} }

// NextSmaller makes Lookup fall back on the entry with the next smaller key.
func NextSmaller() Option { return Option{name: "NextSmaller"} }

// NextLarger makes Lookup fall back on the entry with the next larger key.
func NextLarger() Option { return Option{name: "NextLarger"} }

// MatchSubstring makes Lookup match a value that contains the entry's key.
func MatchSubstring() Option { return Option{name: "MatchSubstring"} }

// MatchWildcard makes Lookup read the keys as patterns for the whole value, with * for any text and ? for one character.
func MatchWildcard() Option { return Option{name: "MatchWildcard"} }

// MatchRegex makes Lookup read the keys as regular expressions, which may match anywhere in the value.
func MatchRegex() Option { return Option{name: "MatchRegex"} }

// IgnoreCase makes Lookup match text whatever its letter case.
func IgnoreCase() Option { return Option{name: "IgnoreCase"} }

// Found makes Lookup add a bool column that says whether there was a match.
func Found(name string) Option { return Option{"Found", name} }

// Default gives an appended column of Lookup a value for the rows without a match.
func Default(column string, value any) Option { return Option{"Default", fallback{column, value}} }

// DropKey makes Lookup remove the column that was looked up.
func DropKey() Option { return Option{name: "DropKey"} }

// InPlace makes Lookup put the dictionary's one other column in the place of the column that was looked up.
func InPlace() Option { return Option{name: "InPlace"} }

type fallback struct {
	column string
	value  any
}

var lookupModes = []string{"NextSmaller", "NextLarger", "MatchSubstring", "MatchWildcard", "MatchRegex"}

// Lookup appends the other columns of the first entry in dictionary whose key equals column, or nulls.
// Unlike a join it never multiplies rows, and it keeps their order. Options: LastMatch, NextSmaller, NextLarger,
// MatchSubstring, MatchWildcard, MatchRegex, IgnoreCase, Found, Default, DropKey, InPlace.
func (f *Frame) Lookup(column string, dictionary *Frame, key string, options ...Option) *Frame {
	return composed("Lookup", column+" in "+key, []*Frame{f, dictionary}, func(in []*Frame) (*Frame, error) {
		given, err := accept(options, append([]string{"LastMatch", "IgnoreCase", "Found", "Default", "DropKey", "InPlace"}, lookupModes...)...)
		if err != nil {
			return nil, err
		}
		sought, err := in[0].column(column)
		if err != nil {
			return nil, err
		}
		listed, err := in[1].column(key)
		if err != nil {
			return nil, fmt.Errorf("in the dictionary: %w", err)
		}
		name := scratch(in...)
		l := &looking{given: given, name: name, value: name("value"), key: name("key"), entry: name("entry")}
		if l.mode, err = given.oneOf(lookupModes...); err != nil {
			return nil, err
		}
		appended := without(in[1].Schema(), listed)
		payload := make([]string, len(appended))
		entries := []string{l.folded(listed, l.mode != "MatchRegex") + " as " + l.key, "row_number() over () as " + l.entry}
		for i, field := range appended {
			payload[i] = name("appended")
			entries = append(entries, quote(field.Name)+" as "+payload[i])
		}
		rows := in[0].Derive(l.folded(sought, true) + " as " + l.value)
		return l.finish(l.match(rows, in[1].Select(commas(entries...))), in[0].Schema(), sought, appended, payload)
	})
}

// looking is one Lookup. Value, key and entry are its working columns: what is sought, what is listed, and the entry's place.
type looking struct {
	given             chosen
	mode              string
	name              func(string) string
	value, key, entry string
}

func (l *looking) folded(column types.Field, mayFold bool) string {
	if mayFold && l.given.has("IgnoreCase") {
		return "lower(" + quote(column.Name) + ")"
	}
	return quote(column.Name)
}

// match gives each row the columns of its one entry.
func (l *looking) match(rows, entries *Frame) *Frame {
	preferred := l.entry
	if l.given.has("LastMatch") {
		preferred += " desc"
	}
	entries = entries.Filter(l.key+" is not null").Distinct(l.key, OrderBy(preferred))
	leftInOrder := bind.JoinOptions{Kind: plan.Left, KeepOrder: true, KeepKeys: true}
	if l.mode == "" {
		return rows.join("", entries, l.value+" = "+l.key, leftInOrder)
	}
	// Any other search is done once for each distinct value.
	distinct, choice := l.name("distinct"), l.name("choice")
	values := rows.Filter(l.value + " is not null").Select(l.value + " as " + distinct).Distinct("")
	var choices *Frame
	if l.mode == "NextSmaller" || l.mode == "NextLarger" {
		// Entries and values are put in one order, in which each value takes the latest entry before it.
		order := commas(distinct+map[string]string{"NextLarger": " desc"}[l.mode], l.entry)
		choices = UnionOf([]*Frame{entries.Select(commas(l.key+" as "+distinct, l.entry)), values}, Concatenate()).
			Derive("last(" + l.entry + ") " + over("", order, rowsSoFar) + " as " + choice).Filter(l.entry + " is null")
	} else {
		choices = values.join("", entries, l.test(distinct), bind.JoinOptions{}).
			Distinct(distinct, OrderBy(preferred)).Derive(l.entry + " as " + choice)
	}
	return rows.join("", choices.Select(commas(distinct, choice)), l.value+" = "+distinct, leftInOrder).
		join("", entries, choice+" = "+l.entry, leftInOrder)
}

func (l *looking) test(value string) string {
	pattern := l.key
	switch {
	case l.mode == "MatchSubstring":
		return fmt.Sprintf("contains(%s, %s)", value, l.key)
	case l.mode == "MatchWildcard":
		pattern = fmt.Sprintf(`'(?s)^' || replace(replace(regexp_escape(%s), '\*', '.*'), '\?', '.') || '$'`, l.key)
	case l.given.has("IgnoreCase"):
		pattern = "'(?i)' || " + l.key
	}
	return fmt.Sprintf("regexp_like(%s, %s)", value, pattern)
}

// finish turns the working columns into those that the user asked for.
func (l *looking) finish(matched *Frame, input types.Schema, sought types.Field, appended types.Schema, payload []string) (*Frame, error) {
	found := l.entry + " is not null"
	for _, option := range all[fallback](l.given, "Default") {
		i, err := appended.Find(option.column)
		if err != nil {
			return nil, fmt.Errorf("in Default: %w", err)
		}
		matched = matched.Derive(fmt.Sprintf("if(%s, %s, ?) as %[2]s", found, payload[i]), option.value)
	}
	fate, err := l.given.oneOf("DropKey", "InPlace")
	if fate == "InPlace" && len(appended) != 1 {
		return nil, errors.New("with InPlace, the dictionary must have just one column besides its key")
	}
	var items []string
	taken := types.Names{}
	for _, column := range input {
		switch {
		case column.Name != sought.Name || fate == "":
			items = append(items, quote(taken.Claim(column.Name)))
		case fate == "InPlace":
			items, appended = append(items, payload[0]+" as "+quote(taken.Claim(column.Name))), nil
		}
	}
	for i, column := range appended {
		items = append(items, payload[i]+" as "+quote(taken.Claim(column.Name)))
	}
	if l.given.has("Found") {
		items = append(items, found+" as "+quote(taken.Claim(valueOr(l.given, "Found", ""))))
	}
	return matched.Select(commas(items...)), err
}
