package dbtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/dataflow"
)

// Numbers returns a frame of that many rows, whose one column id counts from 0.
func Numbers(count int) *dataflow.Frame {
	ids := make([]int64, count)
	for i := range ids {
		ids[i] = int64(i)
	}
	return dataflow.FromColumns("id", ids)
}

// Midway returns the frame with a step that calls act at the row with that id, once earlier rows have gone on.
func Midway(frame *dataflow.Frame, id int64, act func() error) *dataflow.Frame {
	return frame.MapRows("mark int64", func(row *dataflow.Row) error {
		if row.Int("id") == id {
			return act()
		}
		return nil
	})
}

// ExpectError fails the test unless the error holds all of the words.
func ExpectError(t testing.TB, err error, words ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

// Loads checks creating, appending and replacing, and that a load which fails leaves the old table whole.
func (s Suite) Loads(t *testing.T) {
	ctx, db := t.Context(), s.DB
	old := dataflow.FromColumns("id", []int64{1, 2}, "mark", []int64{10, 20})
	table := s.load(t, "check_load", old)
	whole := func() {
		t.Helper()
		Expect(t, db.Table(ctx, "check_load").Sort("id"), "1|10", "2|20")
		names, err := db.TableNames(ctx)
		if err != nil || !slices.Contains(names, "check_load") || slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "rowmill_") }) {
			t.Errorf("the tables are %q, with the error %v", names, err)
		}
	}
	ExpectError(t, db.Load(ctx, "check_load", old).Err(), "exists", "Replace")
	ExpectError(t, db.Load(ctx, "check_load", old.Rename("mark as merk"), database.Append()).Err(), `"merk"`, `"mark"`)
	ExpectError(t, db.Load(ctx, "check_load", old.Derive("id + 0.5 as id"), database.Append()).Err(), `"id"`, "1.5")
	whole()

	broken := errors.New("broken on purpose")
	for _, mode := range []database.LoadOption{database.Replace(), database.Append()} {
		failing := Midway(Numbers(9000), 8500, func() error { return broken })
		ExpectError(t, db.Load(ctx, "check_load", failing, mode).Err(), broken.Error())
		stoppable, stop := context.WithCancel(ctx)
		stopped := Midway(Numbers(9000), 8500, func() error { stop(); return nil })
		if err := db.Load(stoppable, "check_load", stopped, mode).Err(); !errors.Is(err, context.Canceled) {
			t.Errorf("an interrupted load gave %v", err)
		}
		whole()
	}

	Expect(t, db.Load(ctx, "check_load", old.Select("mark + 0.0 as MARK, id + 2 as id"), database.Append()).Sort("id"), "1|10", "2|20", "3|10", "4|20")
	Expect(t, db.Load(ctx, "check_load", table.Filter("id > 3"), database.Append()).Agg("count(*), max(id)"), "5|4")
	Expect(t, db.Load(ctx, "check_load", table.Filter("id < 3"), database.Replace()).Sort("id"), "1|10", "2|20")
	Expect(t, db.Load(ctx, "check_load", table.Local().Derive("id * 7 as id"), database.Append()).Sort("id").Select("id"), "1", "2", "7", "14")
	Expect(t, db.Load(ctx, "check_load", table.Local().Filter("id > 2"), database.Replace()).Sort("id"), "7|10", "14|20")
	Expect(t, db.Load(ctx, "check_load", Numbers(9000).Derive("1 as mark"), database.Replace()).Agg("count(*), sum(id)"), "9000|40495500")
	Expect(t, table.Local().Join(table.Select("id").Local(), "id").Agg("count(*)"), "9000")
	Expect(t, db.Columns(ctx, "CHECK_LOAD").Select("name, type"), "id|int64", "mark|int64")
	ExpectError(t, db.Table(ctx, "check_laod").Err(), `"check_laod"`, `"check_load"`)
}

var hostile = []string{
	`'`, `''`, `"`, "`", `\`, `\'`, `x\`, `'; drop table check_hostile; --`, `\'; drop table check_hostile; --`, `" or ""="`, `?`, `:name`, `$1`, `$$`,
	`/*`, `*/`, `--`, `#`, `;`, `{fn now()}`, `{0}`, `%s`, `${env:HOME}`, `{"a",NULL}`, `NULL`, `\N`, "a\nb", "a\rb", "a\tb", "\x1a", `\.`, `[x]`, "’",
}

// Hostile checks that no value or name can break out of the SQL that is written for it.
func (s Suite) Hostile(t *testing.T) {
	ctx, d := t.Context(), s.dialect(t)
	texts := slices.DeleteFunc(slices.Clone(hostile), func(text string) bool { return s.Unfit != nil && s.Unfit("string", text) })
	local := dataflow.FromColumns("body", texts).Index("id")
	table := s.load(t, "check_hostile", local)
	Expect(t, table.Sort("id"), Rows(t, local)...)
	Expect(t, table.Filter("body in ?", texts).Agg("count(*)"), fmt.Sprint(len(texts)))
	for i, text := range texts {
		if _, err := d.AppendString(nil, text); err == nil && (!s.Slow || i < 9) {
			found := s.DB.SQL(ctx, "select ? as body from check_hostile where id = 1-?", text, -1)
			Expect(t, found, text)
		}
	}
	for i, text := range texts {
		name := "c " + text + " d"
		if _, err := d.Identifier(name); err != nil || s.Slow && i >= 4 || s.Unfit != nil && s.Unfit("name", text) {
			continue
		}
		quoted := `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		loaded := s.load(t, "check_copy", dataflow.FromColumns(name, []int64{1, 2}))
		if Expect(t, loaded.Filter(quoted+" > 1"), "2"); loaded.Schema()[0].Name != name {
			t.Errorf("the column %q came back as %q", name, loaded.Schema()[0].Name)
		}
	}
	Expect(t, table.Agg("count(*)"), fmt.Sprint(len(texts)))
}
