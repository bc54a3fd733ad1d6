package eval_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// recording is what testdata/record.py wrote. Each line has a column or an expression, and then its rows.
type recording struct {
	columns     []plan.Column
	values      []*vec.Vector
	expressions [][]*string
}

func loadRecording(t testing.TB) recording {
	var file struct {
		Columns int
		Lines   [][]*string
	}
	content, err := os.ReadFile("testdata/duckdb.json")
	if err = errors.Join(err, json.Unmarshal(content, &file)); err != nil {
		t.Fatal(err)
	}
	r := recording{expressions: file.Lines[file.Columns:]}
	for _, line := range file.Lines[:file.Columns] {
		schema, _ := types.ParseSchema(*line[0])
		b := vec.NewBuilder(schema[0].Type)
		for _, text := range line[1:] {
			if text == nil {
				b.AppendNull()
			} else if value, ok := convert.ParseText(schema[0].Type, []byte(*text)); ok {
				b.Append(value)
			}
		}
		r.columns, r.values = append(r.columns, plan.NewColumn(schema[0].Name, schema[0].Type)), append(r.values, b.Finish())
	}
	return r
}

// forms give some rows of a column in each of the shapes that a program may meet.
var forms = map[string]func(v *vec.Vector, rows []uint32) *vec.Vector{
	"scattered": func(v *vec.Vector, rows []uint32) *vec.Vector { return v.Take(nil, rows) },
	"packed, with rubbish under the nulls": func(v *vec.Vector, rows []uint32) *vec.Vector {
		v = new(vec.Arena).Header(*v.Take(nil, rows)).Keep()
		random, width := rand.New(rand.NewPCG(1, 2)), vec.Width(v.Type.Kind)
		for at := range v.Data {
			if v.IsNull(at/width) && v.Type.Kind != types.KindString {
				v.Data[at] = byte(random.Uint32())
			}
		}
		return v
	},
	"bounded": func(v *vec.Vector, rows []uint32) *vec.Vector {
		v = v.Take(nil, rows)
		for i := range rows {
			if b := vec.Repeat(v.Type, v.Value(i), 1).Bounds; b.Known && v.Bounds.Known {
				v.Bounds.Min, v.Bounds.Max = min(v.Bounds.Min, b.Min), max(v.Bounds.Max, b.Max)
			} else if b.Known {
				v.Bounds = b
			}
		}
		return v
	},
	"dictionary": func(v *vec.Vector, rows []uint32) *vec.Vector {
		dict := *v
		dict.Nulls = nil
		return &vec.Vector{Type: v.Type, Form: vec.Dictionary, Len: len(rows), Nulls: v.Take(nil, rows).Nulls, Codes: rows, Dict: &dict}
	},
}

func (r recording) batch(rows []uint32, form func(*vec.Vector, []uint32) *vec.Vector) *vec.Batch {
	b := &vec.Batch{Len: len(rows)}
	for _, v := range r.values {
		b.Columns = append(b.Columns, form(v, rows))
	}
	return b
}

func constant(v *vec.Vector, rows []uint32) *vec.Vector {
	return vec.Repeat(v.Type, v.Value(int(rows[0])), len(rows))
}

func TestAgreesWithDuckDB(t *testing.T) {
	r := loadRecording(t)
	for _, line := range r.expressions {
		t.Run(*line[0], func(t *testing.T) {
			e, err := bind.Expr(r.columns, *line[0], nil)
			if err != nil {
				t.Fatal(err)
			}
			program, err := eval.Compile([]plan.Expr{e}, r.columns, eval.Run{})
			if err != nil {
				t.Fatal(err)
			}
			want := line[1:]
			var good []uint32
			for row := range uint32(len(want)) {
				if want[row] == nil || *want[row] != "ERROR" {
					good = append(good, row)
					check(t, "constant", program, r.batch([]uint32{row, row}, constant), []uint32{row, row}, want)
				} else if _, err := program.Eval(nil, r.batch([]uint32{row}, forms["dictionary"])); err == nil {
					t.Errorf("row %d does not fail", row)
				}
			}
			good = slices.Repeat(good, 5)
			for name, form := range forms {
				check(t, name, program, r.batch(good, form), good, want)
			}
		})
	}
}

func check(t *testing.T, form string, program *eval.Program, batch *vec.Batch, rows []uint32, want []*string) {
	t.Helper()
	var arena vec.Arena
	for range 2 { // the second time, in memory that is not zeroed
		results, err := program.Eval(&arena, batch)
		if err != nil {
			t.Fatalf("%s, from row %d: %v", form, rows[0], err)
		}
		v := results[0]
		for i, row := range rows {
			got, expected := string(convert.AppendText(nil, v, i)), "NULL"
			if want[row] != nil {
				expected = *want[row]
			}
			if got != expected {
				t.Fatalf("%s, row %d: got %s, want %s", form, row, got, expected)
			}
			if b := vec.Repeat(v.Type, v.Value(i), 1).Bounds; b.Known && v.Bounds.Known && (b.Min < v.Bounds.Min || b.Min > v.Bounds.Max) {
				t.Fatalf("%s, row %d: %s is outside %v", form, row, got, v.Bounds)
			}
		}
		arena.Reset()
	}
}

// BenchmarkExpressions times each expression on a batch of the rows for which it does not fail.
func BenchmarkExpressions(b *testing.B) {
	r := loadRecording(b)
	for _, line := range r.expressions {
		b.Run(*line[0], func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			var rows []uint32
			for len(rows) < vec.BatchRows {
				if row := random.IntN(len(line) - 1); line[1+row] == nil || *line[1+row] != "ERROR" {
					rows = append(rows, uint32(row))
				}
			}
			batch := r.batch(rows, forms["scattered"])
			e, _ := bind.Expr(r.columns, *line[0], nil)
			program, _ := eval.Compile([]plan.Expr{e}, r.columns, eval.Run{})
			var arena vec.Arena
			for b.Loop() {
				arena.Reset()
				if _, err := program.Eval(&arena, batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(rows)), "ns/row")
		})
	}
}
