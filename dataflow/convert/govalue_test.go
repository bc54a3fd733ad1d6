package convert

import (
	"database/sql"
	"math"
	"testing"
	"time"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func TestGoValuesRoundTrip(t *testing.T) {
	type record struct {
		ID     *int16 `rowmill:"id"`
		Secret string `rowmill:"-"`
		Note   sql.NullString
	}
	paris, _ := types.Location("Europe/Paris")
	for _, c := range []struct {
		value      any
		kind, json string
	}{
		{nil, "null", "null"},
		{uint64(math.MaxUint64), "decimal(20,0)", "18446744073709551615"},
		{"a\"\n\x01", "string", `"a\"\n\u0001"`},
		{[]byte{1}, "binary", `"AQ=="`},
		{90 * time.Minute, "interval", `"01:30:00"`},
		{time.Date(2013, 7, 1, 12, 0, 0, 0, paris), "timestamp('Europe/Paris')", `"2013-07-01T12:00:00+02:00"`},
		{[]any{1, nil, 2.5}, "list(float64)", "[1.0,null,2.5]"},
		{map[string]any{"b": true, "a": []int32{}}, "struct(a list(int32), b bool)", `{"a":[],"b":true}`},
		{map[int]string{10: "x", 9: "y"}, "list(struct(key int64, value string))", `[{"key":9,"value":"y"},{"key":10,"value":"x"}]`},
		{record{Note: sql.NullString{String: "n", Valid: true}}, "struct(id int32, Note string)", `{"id":null,"Note":"n"}`},
	} {
		kind, stored, err := FromGo(c.value)
		if err == nil {
			stored, err = Store(kind, ToGo(kind, stored))
		}
		if got := string(AppendJSON(nil, vec.Repeat(kind, stored, 1), 0)); err != nil || kind.String() != c.kind || got != c.json {
			t.Errorf("%v: got %s %s, %v", c.value, kind, got, err)
		}
	}
}

func TestStoreLosesNothing(t *testing.T) {
	for _, c := range []struct {
		t     types.Type
		value any
	}{
		{types.Int32, 1 << 31}, {types.Int64, 1.5}, {types.Int64, math.NaN()}, {types.Float64, 1<<53 + 1}, {types.Float32, 1e300},
		{types.Decimal(4, 2), 1.005}, {types.Decimal(4, 2), 100}, {types.Date, time.Unix(1, 0).UTC()}, {types.String, 1},
		{types.Struct(types.Field{Name: "a", Type: types.Bool}), map[string]any{"b": true}},
	} {
		if stored, err := Store(c.t, c.value); err == nil {
			t.Errorf("%v was stored in %s as %v", c.value, c.t, stored)
		}
	}
	endless := []any{nil}
	endless[0] = endless
	if _, _, err := FromGo(endless); err == nil {
		t.Error("a list within itself was accepted")
	}
}
