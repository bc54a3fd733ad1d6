// Package cellrt is what running cells call, whether they are interpreted or compiled: it holds the notebook's
// variables, stops a cell on request and keeps a cell's faults from ending the process.
// Every plugin links it, so it imports little.
package cellrt

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Slot is where the code of every cell finds one variable or function. It points at ordinary memory. Declaring the
// name again with the same type points it at new memory, so earlier functions see the latest definition, while
// pointers taken earlier keep the old one.
type Slot struct {
	pointer unsafe.Pointer
	version atomic.Int64

	mu  sync.Mutex
	typ reflect.Type
}

// Address gives the slot a type, and memory if it has none, and returns its address as a **T.
func (s *Slot) Address(t reflect.Type) reflect.Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.typ = t
	if atomic.LoadPointer(&s.pointer) == nil {
		atomic.StorePointer(&s.pointer, reflect.New(t).UnsafePointer())
	}
	return reflect.NewAt(reflect.PointerTo(t), unsafe.Pointer(&s.pointer))
}

// Declare points the slot at the memory behind the pointer p.
func (s *Slot) Declare(p reflect.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.typ = p.Type().Elem()
	atomic.StorePointer(&s.pointer, p.UnsafePointer())
	s.version.Add(1)
}

// Version counts the declarations that have run.
func (s *Slot) Version() int64 { return s.version.Load() }

// Value returns the variable itself, which is invalid until the slot has memory.
func (s *Slot) Value() reflect.Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.typ == nil {
		return reflect.Value{}
	}
	return reflect.NewAt(s.typ, atomic.LoadPointer(&s.pointer)).Elem()
}

// Use is Slot.Address for compiled code.
func Use[T any](s *Slot) **T {
	s.Address(reflect.TypeFor[T]())
	return (**T)(unsafe.Pointer(&s.pointer))
}

// Declare is Slot.Declare for compiled code.
func Declare[T any](s *Slot, p *T) **T {
	s.Declare(reflect.ValueOf(p))
	return (**T)(unsafe.Pointer(&s.pointer))
}

// Program is one cell, ready to run.
type Program struct {
	// Link puts the cell's functions in their slots.
	Link func(slots []*Slot)
	// Run runs the statements and returns the values of the last expression.
	Run func(slots []*Slot) []any
	// Types holds the run-time form of the types that the cell declares.
	Types []reflect.Type
}

// Programs holds, by package path, the programs that plugins register as they load.
var Programs sync.Map

// TypeFor is reflect.TypeFor.
func TypeFor[T any]() reflect.Type { return reflect.TypeFor[T]() }

// Types collects its arguments.
func Types(list ...reflect.Type) []reflect.Type { return list }

// Values collects its arguments.
func Values(list ...any) []any { return list }

// Cast views memory as another type of the same layout. Each compiled cell is a package of its own, and this is how
// it reaches the unexported fields of another cell's struct.
func Cast[To, From any](p *From) *To { return (*To)(unsafe.Pointer(p)) }

// Pointer returns the address of a copy of v.
func Pointer[T any](v T) *T { return &v }

// Retype gives v the one of the types that is identical to its own. An unnamed type such as []map[int]bool can exist
// twice, built by the interpreter and by the compiler, and a type assertion would tell the two apart.
func Retype(v any, types ...reflect.Type) any {
	have := reflect.TypeOf(v)
	for _, t := range types {
		if have != nil && have != t && have.Name() == "" && t.Name() == "" && have.AssignableTo(t) && have.String() == t.String() {
			return reflect.ValueOf(v).Convert(t).Interface()
		}
	}
	return v
}
