package eval_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// TestRandomCallsAgreeAcrossForms calls every function on random arguments. Whatever resolves must compile, give the
// same values from every form of input, and fail only if it says that it may.
func TestRandomCallsAgreeAcrossForms(t *testing.T) {
	r, random := loadRecording(t), rand.New(rand.NewPCG(3, 4))
	pool := []plan.Expr{&plan.Literal{T: types.Null}}
	for i, column := range r.columns {
		pool = append(pool, column, column, &plan.Literal{Value: r.values[i].Value(random.IntN(r.values[i].Len)), T: column.T})
	}
	for _, value := range []any{"month", "hour", "%Y", "Europe/Dublin", "", 0, 2, -1, 0.5, []any{}, []int{1, 2}} {
		l, _ := fn.Literal(value)
		pool = append(pool, l)
	}
	simple := len(pool)
	rows := make([]uint32, 2*r.values[0].Len)
	for i := range rows {
		rows[i] = uint32(i / 2)
	}
	var batches []*vec.Batch
	for _, form := range forms {
		batches = append(batches, r.batch(rows, form))
	}
	for _, f := range fn.All() {
		if f.Volatile || slices.Contains([]string{"repeat", "lpad", "rpad"}, f.Name) { // whose results may be huge
			continue
		}
		for tries, found := 0, 0; tries < 600 && found < 12; tries++ {
			args := make([]plan.Expr, 1+random.IntN(3))
			for i := range args {
				args[i] = pool[random.IntN([]int{simple, simple, len(pool)}[random.IntN(3)])]
			}
			if e, err := fn.Resolve(f.Name, args...); err == nil {
				pool, found = append(pool, e), found+1
				agreeAcross(t, r.columns, e, batches)
			}
		}
	}
}

func agreeAcross(t *testing.T, columns []plan.Column, e plan.Expr, batches []*vec.Batch) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("%s panics: %v", plan.Format(e), cause)
		}
	}()
	program, err := eval.Compile([]plan.Expr{e}, columns, eval.Run{})
	if err != nil {
		t.Errorf("%s: %v", plan.Format(e), err)
		return
	}
	var texts []string
	for _, batch := range batches {
		var text []byte
		results, err := program.Eval(new(vec.Arena), batch)
		if err != nil && !plan.IsFallible(e) {
			t.Errorf("%s is not marked as fallible: %v", plan.Format(e), err)
			return
		}
		for row := 0; err == nil && row < batch.Len; row++ {
			text = append(convert.AppendText(text, results[0], row), '|')
		}
		texts = append(texts, string(text))
	}
	if texts = slices.Compact(texts); len(texts) > 1 {
		t.Errorf("%s differs by form: %.300q", plan.Format(e), texts)
	}
}
