package files

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/types"
)

type direction bool

const (
	reading direction = true
	writing direction = false
)

// rule says which formats take an option when reading and when writing, and how it is set.
type rule struct {
	read, write family
	set         setter
}

type (
	settings = spec.Options
	setter   func(o *settings, value any) error
)

var rules = map[string]rule{
	"format":        {anyFormat, anyFormat, text(func(o *settings, v string) { o.Format = strings.ToLower(v) })},
	"compression":   {anyFormat, anyFormat, text(func(o *settings, v string) { o.Compression = strings.ToLower(v) })},
	"encoding":      {anyText, anyText, text(func(o *settings, v string) { o.Encoding = strings.ToLower(v) })},
	"delim":         {delimitedText, delimitedText, character(func(o *settings, v string) { o.Delimiter = v })},
	"quote":         {delimitedText, delimitedText, character(func(o *settings, v string) { o.Quote = v })},
	"escape":        {delimitedText, 0, choice(func(o *settings, v string) { o.Escape = v }, `\`, `"`)},
	"line_end":      {anyText, anyText &^ jsonText, choice(func(o *settings, v string) { o.LineEnd = v }, "\n", "\r\n", "\r", spec.None)},
	"header":        {tabularText, tabularText, flag(func(o *settings, v bool) { o.Header = &v })},
	"trim_space":    {delimitedText, 0, flag(func(o *settings, v bool) { o.TrimSpace = &v })},
	"skip":          {tabularText, 0, count(0, func(o *settings, v int) { o.Skip = &v })},
	"skip_last":     {tabularText, 0, count(0, func(o *settings, v int) { o.SkipLast = &v })},
	"tidy":          {delimitedText | workbook, 0, flag(func(o *settings, v bool) { o.Tidy = &v })},
	"columns":       {tabularText | jsonText, fixedText, typed("text", setColumns)},
	"types":         {tabularText | jsonText, 0, typed("text", addTypes)},
	"names":         {delimitedText | workbook, 0, list(setNames)},
	"all_text":      {delimitedText | workbook, 0, flag(func(o *settings, v bool) { o.AllText = v })},
	"nulls":         {tabularText, delimitedText | fixedText, list(func(o *settings, v []string) error { o.Nulls = v; return nil })},
	"decimal_mark":  {tabularText, delimitedText | fixedText, choice(func(o *settings, v string) { o.DecimalMark = v }, ".", ",")},
	"day_first":     {tabularText, 0, flag(func(o *settings, v bool) { o.DayFirst = &v })},
	"date_format":   {tabularText, delimitedText | fixedText, typed("text", func(o *settings, v string) error { return addPatterns(o, []string{"", v}) })},
	"patterns":      {tabularText, delimitedText | fixedText, list(addPatterns)},
	"bad_rows":      {tabularText, 0, setBadRows},
	"strict":        {tabularText, 0, flag(func(o *settings, v bool) { o.Strict = v })},
	"file_column":   {anyFormat, 0, setFileColumn},
	"union_by_name": {anyFormat, 0, flag(func(o *settings, v bool) { o.UnionByName = v })},
	"recursive":     {anyFormat, 0, flag(func(o *settings, v bool) { o.Recursive = v })},
	"sheet":         {workbook, workbook, text(func(o *settings, v string) { o.Sheet = v })},
	"range":         {workbook, 0, text(func(o *settings, v string) { o.Range = v })},
	"records":       {jsonText, 0, text(func(o *settings, v string) { o.Records = v })},
	"block_bytes":   {anyText, 0, count(1, func(o *settings, v int) { o.BlockBytes = v })},

	"row_group_rows": {0, parquetFile, count(1, func(o *settings, v int) { o.GroupRows = v })},
}

// aliases are the names that other tools give the same options.
var aliases = map[string]string{
	"sep": "delim", "delimiter": "delim", "nullstr": "nulls", "null": "nulls", "all_varchar": "all_text",
	"filename": "file_column", "decimal": "decimal_mark", "decimal_separator": "decimal_mark", "dateformat": "date_format",
}

func (o Option) rule() (rule, error) {
	names := slices.Sorted(maps.Keys(rules))
	at, err := types.Find("option", cmp.Or(aliases[o.setting.Name], o.setting.Name), names)
	if err != nil {
		return rule{}, err
	}
	return rules[names[at]], nil
}

// settle applies options in order.
func settle(options []Option) (*spec.Options, error) {
	settled := new(spec.Options)
	for _, option := range options {
		rule, err := option.rule()
		if err != nil {
			return nil, err
		}
		if err := rule.set(settled, option.setting.Value); err != nil {
			return nil, fmt.Errorf("the option %s: %w", option.setting.Name, err)
		}
	}
	if settled.Delimiter != spec.None && settled.Delimiter == cmp.Or(settled.Quote, `"`) {
		return nil, errors.New("the delimiter and the quote must differ")
	}
	return settled, nil
}

// checkOptions refuses an option that would otherwise be ignored.
func checkOptions(options []Option, format *format, direction direction) error {
	for _, option := range options {
		rule, _ := option.rule()
		takers, verb := rule.write, "writing"
		if direction == reading {
			takers, verb = rule.read, "reading"
		}
		if takers&format.family == 0 {
			return fmt.Errorf("the option %s does not apply to %s %s", option.setting.Name, verb, format.title)
		}
	}
	return nil
}

func typed[T any](what string, set func(*settings, T) error) setter {
	return func(o *settings, value any) error {
		if v, ok := value.(T); ok {
			return set(o, v)
		}
		return fmt.Errorf("it takes %s, not %v", what, value)
	}
}

func text(set func(*settings, string)) setter {
	return typed("text", func(o *settings, v string) error { set(o, v); return nil })
}

func flag(set func(*settings, bool)) setter {
	return typed("true or false", func(o *settings, v bool) error { set(o, v); return nil })
}

func count(least int, set func(*settings, int)) setter {
	return typed("a whole number", func(o *settings, v int) error {
		if set(o, v); v < least || v > spec.MaxRecordBytes {
			return fmt.Errorf("it must be from %d to %d", least, spec.MaxRecordBytes)
		}
		return nil
	})
}

// unescape reads the escapes that SQL's own strings lack.
var unescape = strings.NewReplacer(`\t`, "\t", `\r`, "\r", `\n`, "\n").Replace

func character(set func(*settings, string)) setter {
	return typed("text", func(o *settings, v string) error {
		v = cmp.Or(unescape(v), spec.None)
		if set(o, v); v != spec.None && (len(v) != 1 || v[0] >= 0x80 || strings.Contains("\x00\r\n", v)) {
			return fmt.Errorf("it takes one ASCII character or %q, not %q", spec.None, v)
		}
		return nil
	})
}

func choice(set func(*settings, string), allowed ...string) setter {
	return typed("text", func(o *settings, v string) error {
		if set(o, unescape(v)); !slices.Contains(allowed, unescape(v)) {
			return fmt.Errorf("it takes one of %q, not %q", allowed, v)
		}
		return nil
	})
}

func list(set func(*settings, []string) error) setter {
	return func(o *settings, value any) error {
		if one, ok := value.(string); ok {
			value = []string{one}
		}
		return typed("a list of texts", set)(o, value)
	}
}

func setNames(o *settings, names []string) error {
	if o.Names = names; len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) || slices.Contains(names, "") {
		return errors.New("the names must differ, and none may be empty")
	}
	return nil
}

func addTypes(o *settings, list string) error {
	fields, err := types.ParseSchema(list)
	o.Types = append(o.Types, fields...)
	return err
}

func addPatterns(o *settings, pairs []string) error {
	if len(pairs)%2 != 0 {
		return errors.New("it takes a pattern after each column")
	}
	if o.Patterns == nil {
		o.Patterns = map[string]string{}
	}
	for pair := range slices.Chunk(pairs, 2) {
		if err := cells.CheckPattern(pair[1]); err != nil {
			return err
		}
		o.Patterns[pair[0]] = pair[1]
	}
	return nil
}

func setBadRows(o *settings, value any) error {
	if value == spec.OnlyRejects {
		o.BadRows = spec.OnlyRejects
		return nil
	}
	fates := []string{spec.Fail: "fail", spec.FillNull: "null", spec.Skip: "skip"}
	return choice(func(o *settings, v string) { o.BadRows = spec.BadRows(slices.Index(fates, v)) }, fates...)(o, value)
}

func setFileColumn(o *settings, value any) error {
	if wanted, ok := value.(bool); ok {
		value = map[bool]string{true: "filename"}[wanted]
	}
	return text(func(o *settings, v string) { o.FileColumn = v })(o, value)
}
