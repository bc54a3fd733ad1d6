package dataflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Extract makes Regex give a group of the first match, where 0 is the whole match, or null if there is none.
func Extract(group int) Option { return Option{"Extract", group} }

// ReplaceFirst makes Regex replace the first match. In the replacement, $1 and ${name} stand for groups.
func ReplaceFirst(replacement string) Option { return Option{"ReplaceFirst", replacement} }

// ReplaceAll is ReplaceFirst for every match.
func ReplaceAll(replacement string) Option { return Option{"ReplaceAll", replacement} }

// Regex adds <column>_regex, which says whether the RE2 pattern matches anywhere in the text.
// Options: Extract, ReplaceFirst, ReplaceAll, As.
func (f *Frame) Regex(column, pattern string, options ...Option) *Frame {
	return f.compose("Regex", commas(column, pattern), func(in *Frame) (*Frame, error) {
		given, err := accept(options, "Extract", "ReplaceFirst", "ReplaceAll", "As")
		if err != nil {
			return nil, err
		}
		source, err := in.textColumn(column)
		if err != nil {
			return nil, err
		}
		mode, err := given.oneOf("Extract", "ReplaceFirst", "ReplaceAll")
		call := map[string]string{
			"": "regexp_like(%s, ?)", "Extract": "regexp_extract(%s, ?, ?)",
			"ReplaceFirst": "regexp_replace(%s, ?, ?)", "ReplaceAll": "regexp_replace_all(%s, ?, ?)",
		}[mode]
		args := []any{pattern}
		if mode != "" {
			args = append(args, valueOr[any](given, mode, nil))
		}
		target := valueOr(given, "As", source.Name+"_regex")
		if err == nil && !given.has("As") {
			err = mustBeNew(in.Schema(), target)
		}
		return in.Derive(fmt.Sprintf(call, quote(source.Name))+" as "+quote(target), args...), err
	})
}

// Delimiter makes Split cut at this exact text.
func Delimiter(text string) Option { return Option{"Delimiter", text} }

// DelimiterRegex makes Split cut at each match of this pattern.
func DelimiterRegex(pattern string) Option { return Option{"DelimiterRegex", pattern} }

// Split cuts text at white space, and adds the pieces that are named by their position from 0.
// An absent piece is null. Options: Delimiter, DelimiterRegex.
func (f *Frame) Split(column string, pieces map[int]string, options ...Option) *Frame {
	pieces = maps.Clone(pieces)
	return f.compose("Split", column, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "Delimiter", "DelimiterRegex")
		if err != nil {
			return nil, err
		}
		source, err := in.textColumn(column)
		if err != nil {
			return nil, err
		}
		positions := slices.Sorted(maps.Keys(pieces))
		if len(positions) == 0 || positions[0] < 0 {
			return nil, errors.New("name at least one piece, by a position from 0")
		}
		mode, err := given.oneOf("Delimiter", "DelimiterRegex")
		function, parts := "regexp_split", scratch(in)("pieces")
		if mode == "Delimiter" {
			function = "split"
		}
		items := list(positions, func(i int) string { return fmt.Sprintf("list_element(%s, %d) as %s", parts, i+1, quote(pieces[i])) })
		cut := fmt.Sprintf("%s(%s, ?) as %s", function, quote(source.Name), parts)
		return in.Derive(commas(cut, items), valueOr(given, mode, `[\s\pZ]+`)).Drop(parts), err
	})
}

// Substring stores length characters of source, from the 1-based start, in target. A negative start counts from the end.
func (f *Frame) Substring(source string, start, length int, target string) *Frame {
	return f.compose("Substring", source, func(in *Frame) (*Frame, error) {
		column, err := in.textColumn(source)
		return in.Derive(fmt.Sprintf("substr(%s, ?, ?) as %s", quote(column.Name), quote(target)), start, length), err
	})
}

// LeftOnly makes Trim strip only the start of the text.
func LeftOnly() Option { return Option{name: "LeftOnly"} }

// RightOnly makes Trim strip only the end of the text.
func RightOnly() Option { return Option{name: "RightOnly"} }

// Characters makes Trim strip any of these characters instead of white space.
func Characters(set string) Option { return Option{"Characters", set} }

// whiteSpace is every character with Unicode's White_Space property.
const whiteSpace = "\t\n\v\f\r \u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"

// Trim strips Unicode white space from both ends of the chosen columns. Options: LeftOnly, RightOnly, Characters.
func (f *Frame) Trim(columns string, options ...Option) *Frame {
	return f.compose("Trim", columns, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "LeftOnly", "RightOnly", "Characters")
		if err != nil {
			return nil, err
		}
		side, err := given.oneOf("LeftOnly", "RightOnly")
		function := map[string]string{"": "trim", "LeftOnly": "ltrim", "RightOnly": "rtrim"}[side]
		return in.Across(columns, function+"(col, ?)", valueOr(given, "Characters", whiteSpace)), err
	})
}

func (f *Frame) textColumn(name string) (types.Field, error) {
	column, err := f.column(name)
	if err == nil && column.Type.Kind != types.KindString {
		err = fmt.Errorf("the column %q is %s, not a string", column.Name, column.Type)
	}
	return column, err
}
