package types_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/dataflow/types"
)

func TestParseReadsSQLSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"BIGINT": "int64", "double precision": "float64", "varchar(3)": "string", "numeric(5)": "decimal(5,0)",
		"int[][]": "list(list(int32))", "timestamp with time zone": "timestamp('UTC')", "timestamp without time zone": "timestamp",
		`struct(x int, "a ""b""" text)`: `struct(x int32, "a ""b""" string)`,
	} {
		if got, err := types.Parse(text); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseSchemaNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"a intt": `the nearest is "int"`, "a decimal(39,0)": "precision", "a int, a int": "twice", `"a int`: "never closed",
		"a timestamp('Mars/Base')": "Mars/Base", "a int b": `unexpected "b"`, "": "column name",
		"a " + strings.Repeat("list(", 1e5): "nested more than 64",
	} {
		if _, err := types.ParseSchema(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %s", text, err, want)
		}
	}
}

func TestSchemasSurviveJSONAndText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kinds := []types.Type{types.Enum, types.Decimal(38, 4), types.Zoned("Europe/Dublin"), types.List(types.Binary)}
		var schema types.Schema
		for _, name := range rapid.SliceOfNDistinct(rapid.String(), 1, 5, rapid.ID).Draw(t, "names") {
			kind := rapid.SampledFrom(kinds).Draw(t, "type")
			schema, kinds = append(schema, types.Field{Name: name, Type: kind}), append(kinds, types.Struct(types.Field{Name: name, Type: kind}))
		}
		var loaded types.Schema
		saved, _ := json.Marshal(schema)
		parsed, err := types.ParseSchema(schema.String())
		if err != nil || json.Unmarshal(saved, &loaded) != nil || !loaded.Equal(schema) || !parsed.Equal(schema) {
			t.Fatalf("%s came back as %s and %s: %v", schema, loaded, parsed, err)
		}
	})
}

func TestFind(t *testing.T) {
	names := []string{"Total", "total", "Day"}
	if i, err := types.Find("column", "DAY", names); i != 2 || err != nil {
		t.Errorf("got %d, %v", i, err)
	}
	for name, want := range map[string]string{"TOTAL": `could be "Total" or "total"`, "dy": `the nearest is "Day"`} {
		if _, err := types.Find("column", name, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
