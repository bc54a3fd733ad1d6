package interp

import (
	"reflect"
	"slices"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

// routine is a lowered function. Its body takes a frame, the address of the frame's line, and then boxes: those
// captured, the parameters and the results.
type routine struct {
	typ    reflect.Type
	source *cellrt.Source
	body   reflect.Value
}

// frame is the state of one call.
type frame struct {
	line     int
	deferred []func()
}

func box(v reflect.Value) reflect.Value {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p
}

// bind returns an ordinary Go function, which any goroutine may call.
func (r *routine) bind(captured []reflect.Value) reflect.Value {
	captured = slices.Clone(captured)
	return reflect.MakeFunc(r.typ, func(in []reflect.Value) []reflect.Value {
		cellrt.EnterInterpreted()
		f := new(frame)
		args := make([]reflect.Value, 0, 2+len(captured)+len(in)+r.typ.NumOut())
		args = append(append(args, reflect.ValueOf(f), reflect.ValueOf(&f.line)), captured...)
		for _, v := range in {
			args = append(args, box(v))
		}
		out := make([]reflect.Value, r.typ.NumOut())
		for i := range out {
			p := reflect.New(r.typ.Out(i))
			args, out[i] = append(args, p), p.Elem()
		}
		// Panicking afresh, with the callee's frames gone, keeps the cost of unwinding linear in the depth.
		if p := r.run(f, args); p != nil {
			panic(p)
		}
		return out
	})
}

func (r *routine) run(f *frame, args []reflect.Value) (panicked any) {
	defer func() {
		if panicked = recover(); panicked != nil {
			cellrt.Unwinding(cellrt.Place{Source: r.source, Line: f.line})
		}
	}()
	defer func() {
		for _, call := range f.deferred {
			defer call()
		}
	}()
	r.body.Call(args)
	return nil
}
