package session

import (
	"reflect"
	"unsafe"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/native"
)

// renew gives the values that variables hold inside interfaces the new methods of their types. Without it, a
// []Shape would go on calling the old ones, and its elements would match no case of a type switch.
func (s *Session) renew(unit *cell.Unit) {
	r := renewer{types: map[reflect.Type]reflect.Type{}, seen: map[visit]bool{}}
	for _, pair := range unit.Renewed {
		if old, now := s.types.Runtime(pair.Old), s.types.Runtime(pair.New); old != nil && now != nil && old != now {
			r.types[old] = now
		}
	}
	if len(r.types) == 0 {
		return
	}
	for _, b := range s.notebook.Declared() {
		if v := s.variable(b.Name()); v.IsValid() {
			r.walk(v)
		}
	}
}

type renewer struct {
	types map[reflect.Type]reflect.Type
	seen  map[visit]bool
}

type visit struct {
	address unsafe.Pointer
	typ     reflect.Type
	length  int
}

func (r renewer) renewed(t reflect.Type) reflect.Type {
	switch {
	case r.types[t] != nil:
		return r.types[t]
	case t.Name() != "":
	case t.Kind() == reflect.Pointer:
		return reflect.PointerTo(r.renewed(t.Elem()))
	case t.Kind() == reflect.Slice:
		return reflect.SliceOf(r.renewed(t.Elem()))
	case t.Kind() == reflect.Map:
		return reflect.MapOf(r.renewed(t.Key()), r.renewed(t.Elem()))
	}
	return t
}

// worthWalking leaves out plain data, and the insides of other packages' types, which their goroutines may be using.
func worthWalking(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Struct, reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		if t.Name() != "" {
			return native.Declared(t)
		}
		return t.Kind() == reflect.Struct || worthWalking(t.Elem())
	}
	return false
}

func (r renewer) firstVisit(v reflect.Value, length int) bool {
	key := visit{v.UnsafePointer(), v.Type(), length}
	defer func() { r.seen[key] = true }()
	return !v.IsNil() && !r.seen[key]
}

// walk renews what can be reached from the addressable v.
func (r renewer) walk(v reflect.Value) {
	if !worthWalking(v.Type()) {
		return
	}
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // Unexported fields become settable.
	switch v.Kind() {
	case reflect.Interface:
		if v.IsNil() {
			return
		}
		held := addressable(v.Elem())
		if now := r.renewed(held.Type()); now.Implements(v.Type()) {
			held = reflect.NewAt(now, held.Addr().UnsafePointer()).Elem()
		}
		if r.walk(held); held.Type().Implements(v.Type()) {
			v.Set(held)
		}
	case reflect.Pointer:
		if r.firstVisit(v, 0) {
			r.walk(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			r.walk(v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Array || r.firstVisit(v, v.Len()) {
			for i := range v.Len() {
				r.walk(v.Index(i))
			}
		}
	case reflect.Map:
		if !r.firstVisit(v, 0) {
			return
		}
		for _, key := range v.MapKeys() {
			if value := v.MapIndex(key); value.IsValid() {
				value = addressable(value)
				r.walk(value)
				v.SetMapIndex(key, value)
			}
		}
	}
}

func addressable(v reflect.Value) reflect.Value {
	p := reflect.New(v.Type()).Elem()
	p.Set(v)
	return p
}
