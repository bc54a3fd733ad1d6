package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// maxCallDepth turns endless recursion into an error before it takes the memory.
const maxCallDepth = 10_000

// engine is a JavaScript runtime with a console, and no way to reach files or the network.
type engine struct {
	*goja.Runtime
	date goja.Value
}

func newEngine() *engine {
	e := &engine{Runtime: goja.New()}
	e.SetMaxCallStackSize(maxCallDepth)
	e.date = e.Get("Date")
	printer := func(to **os.File) func(...goja.Value) {
		return func(values ...goja.Value) {
			parts := make([]string, len(values))
			for i, value := range values {
				parts[i] = e.show(value)
			}
			_, _ = io.WriteString(*to, strings.Join(parts, " ")+"\n")
		}
	}
	_ = e.Set("console", map[string]any{"log": printer(&os.Stdout), "warn": printer(&os.Stderr), "error": printer(&os.Stderr)})
	return e
}

// show spells arrays and plain objects as JSON.
func (e *engine) show(value goja.Value) string {
	if object, ok := value.(*goja.Object); ok && (object.ClassName() == "Object" || object.ClassName() == "Array") {
		if text, err := object.MarshalJSON(); err == nil {
			return string(text)
		}
	}
	return value.String()
}

// during does work that ctx can interrupt, and that may throw from a getter as well as return an error.
func (e *engine) during(ctx context.Context, work func() error) (err error) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		e.Interrupt(ctx.Err())
		close(interrupted)
	})
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if !stop() {
			<-interrupted
			e.ClearInterrupt()
			err = ctx.Err()
		} else if deep, ok := errors.AsType[*goja.StackOverflowError](err); ok {
			err = fmt.Errorf("calls are nested more than %d deep%s", maxCallDepth, deep.Error())
		}
	}()
	return work()
}

// valueAt returns one row of a Flat vector, or an error if JavaScript would round it.
func (e *engine) valueAt(v *vec.Vector, row int) (goja.Value, error) {
	switch t := v.Type; {
	case v.IsNull(row):
		return goja.Null(), nil
	case t.IsNumber():
		x, err := exactFloat(v, row, "JavaScript")
		return e.ToValue(x), err
	case t.Kind == types.KindDate:
		return e.New(e.date, e.ToValue(int64(v.Int32s()[row])*types.MicrosPerDay/1000))
	case t.Kind == types.KindTimestamp:
		if v.Int64s()[row]%1000 != 0 {
			return nil, fmt.Errorf("%s has microseconds, which a Date would lose; use date_trunc first", convert.AppendText(nil, v, row))
		}
		return e.New(e.date, e.ToValue(v.Int64s()[row]/1000))
	case t.Kind == types.KindList:
		span := v.Spans()[row]
		items := make([]any, span.Len())
		for i := range items {
			var err error
			if items[i], err = e.valueAt(v.Children[0], span.Start()+i); err != nil {
				return nil, err
			}
		}
		return e.NewArray(items...), nil
	case t.Kind == types.KindStruct:
		return e.objectAt(t.Fields, v.Children, row)
	case t.Kind == types.KindBinary:
		return e.ToValue(e.NewArrayBuffer(v.Value(row).([]byte))), nil
	case t.Kind == types.KindTime, t.Kind == types.KindInterval:
		return e.ToValue(string(convert.AppendText(nil, v, row))), nil
	}
	return e.ToValue(v.Value(row)), nil
}

func (e *engine) objectAt(fields types.Schema, columns []*vec.Vector, row int) (goja.Value, error) {
	object := e.NewObject()
	for i, field := range fields {
		value, err := e.valueAt(columns[i], row)
		if err == nil {
			err = object.DefineDataProperty(field.Name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
		}
		if err != nil {
			return nil, fmt.Errorf("the column %q: %w", field.Name, err)
		}
	}
	return object, nil
}

// exported returns a JavaScript value as Go has it. A Date is in UTC, never in the host's zone.
func exported(value goja.Value) (any, error) {
	if value == nil {
		return nil, nil
	}
	plain := value.Export()
	if object, ok := value.(*goja.Object); ok && plain == nil {
		return nil, fmt.Errorf("it is an invalid %s", object.ClassName())
	}
	return normalised(plain, 0)
}

func normalised(value any, depth int) (_ any, err error) {
	if depth > types.MaxNesting {
		return nil, fmt.Errorf("it is nested more than %d deep", types.MaxNesting)
	}
	switch value := value.(type) {
	case time.Time:
		return value.UTC(), nil
	case goja.ArrayBuffer:
		return value.Bytes(), nil
	case int64:
		if value > maxExact || value < -maxExact {
			return float64(value), nil
		}
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = normalised(value[i], depth+1)
		}
	case map[string]any:
		for key := range value {
			if value[key], err = normalised(value[key], depth+1); err != nil {
				break
			}
		}
	}
	return value, err
}
