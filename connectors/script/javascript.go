package script

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// JavaScript runs code for each row, in order, to set the declared outputs: JavaScript(f, "net float64", "net = gross - tax").
// Columns are variables, null is null, and dates and timestamps are Dates. An output that is not set is null.
// The input's columns pass through. Options: Before, After, Function.
func JavaScript(frame *dataflow.Frame, outputs, code string, options ...Option) *dataflow.Frame {
	return step(frame, "JavaScript", code, options, []string{"Before", "After", "Function"},
		func(s stepSettings, input, _ types.Schema) (spec dataflow.MapSpec, err error) {
			j := &rowScript{input: input, functions: s.functions}
			if j.added, err = types.ParseSchema(outputs); err != nil {
				return spec, err
			}
			j.output, j.places = input.With(j.added)
			return dataflow.MapSpec{Output: j.output, Mapper: j, Split: plan.Split{Workers: s.parallel}}, j.compile(s, code)
		})
}

// rowScript is a compiled JavaScript step.
type rowScript struct {
	input, added, output types.Schema
	places               []int
	// read are the positions of the input's columns that the code mentions.
	read               []int
	before, row, after *goja.Program
	functions          map[string]any
}

// compile makes the code the body of a function whose parameters are the columns. That function first hands out a way
// to read the outputs, so that the code may return early. It is strict, so that a misspelt output is an error.
func (j *rowScript) compile(s stepSettings, code string) error {
	names := javaScriptNaming.substitute(j.output.Names())
	mentioned := strings.FieldsFunc(code, func(r rune) bool { return r != '$' && !javaScriptNaming.allows(r) })
	var parameters, results []string
	for i, field := range j.input {
		if slices.Contains(mentioned, names[field.Name]) {
			j.read, parameters = append(j.read, i), append(parameters, names[field.Name])
		}
	}
	for _, field := range j.added {
		if results = append(results, names[field.Name]); !slices.Contains(parameters, names[field.Name]) {
			parameters = append(parameters, names[field.Name])
		}
	}
	wrapped := fmt.Sprintf("(() => { let _outputs; return [() => _outputs(), function(%s) { _outputs = () => [%s]; %s\n}] })()",
		strings.Join(parameters, ", "), strings.Join(results, ", "), code)
	var errs [3]error
	j.before, errs[0] = goja.Compile("before", s.before, false)
	j.row, errs[1] = goja.Compile("script", wrapped, true)
	j.after, errs[2] = goja.Compile("after", s.after, false)
	return errors.Join(errs[:]...)
}

func (j *rowScript) Start(ctx context.Context, part, count int) (plan.Instance, error) {
	r := &rowScriptRun{rowScript: j, engine: newEngine(), ctx: ctx, arguments: make([]goja.Value, len(j.read))}
	if count > 1 {
		r.where = fmt.Sprintf(" of partition %d", part)
	}
	for _, field := range j.added {
		r.builders = append(r.builders, vec.NewBuilder(field.Type))
	}
	err := r.during(ctx, func() error {
		err := errors.Join(r.Set("partitionID", part), r.Set("partitionCount", count))
		for name, function := range j.functions {
			err = errors.Join(err, r.Set(name, function))
		}
		pair, failed := r.RunProgram(j.row)
		if err = errors.Join(err, failed); err != nil {
			return err
		}
		r.outputs, _ = goja.AssertFunction(pair.ToObject(r.Runtime).Get("0"))
		r.each, _ = goja.AssertFunction(pair.ToObject(r.Runtime).Get("1"))
		_, err = r.RunProgram(j.before)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

type rowScriptRun struct {
	*rowScript
	*engine
	ctx           context.Context
	each, outputs goja.Callable
	arguments     []goja.Value
	builders      []*vec.Builder
	arena         vec.Arena
	seen          int64
	where         string
}

func (r *rowScriptRun) Map(ctx context.Context, in *vec.Batch, emit func(*vec.Batch) error) error {
	r.arena.Reset()
	read := make([]*vec.Vector, len(r.read))
	for i, column := range r.read {
		read[i] = in.Columns[column].Flatten(&r.arena)
	}
	err := r.during(ctx, func() (err error) {
		for row := 0; row < in.Len && err == nil; row++ {
			r.seen++
			err = r.mapRow(read, row)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("row %d%s: %w", r.seen, r.where, err)
	}
	columns := slices.Grow(slices.Clone(in.Columns), len(r.added))[:len(r.output)]
	for i, place := range r.places {
		columns[place] = r.builders[i].Finish()
	}
	return emit(&vec.Batch{Len: in.Len, Columns: columns})
}

func (r *rowScriptRun) mapRow(read []*vec.Vector, row int) (err error) {
	for i, v := range read {
		if r.arguments[i], err = r.valueAt(v, row); err != nil {
			return fmt.Errorf("the column %q: %w", r.input[r.read[i]].Name, err)
		}
	}
	if _, err := r.each(goja.Undefined(), r.arguments...); err != nil {
		return err
	}
	results, err := r.outputs(goja.Undefined())
	if err != nil {
		return err
	}
	for i, field := range r.added {
		value, err := exported(results.(*goja.Object).Get(strconv.Itoa(i)))
		if err == nil {
			value, err = storeExactly(field.Type, value)
		}
		if err != nil {
			return fmt.Errorf("the output %q: %w", field.Name, err)
		}
		r.builders[i].Append(value)
	}
	return nil
}

func (r *rowScriptRun) Finish(context.Context, func(*vec.Batch) error) error { return nil }

// afterGrace is how long After may take once the run has failed or been interrupted.
const afterGrace = 500 * time.Millisecond

func (r *rowScriptRun) Close() error {
	ctx := r.ctx
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), afterGrace)
		defer cancel()
	}
	return r.during(ctx, func() error {
		_, err := r.RunProgram(r.after)
		return err
	})
}
