package display

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// The bounds on a plain Go value, which may be huge or hold itself.
const (
	maxValueBytes = 20_000
	maxValueItems = 200
	maxValueDepth = 8
)

// valueText writes a value as fmt's %v does, but within bounds.
func valueText(value any) string {
	var p valuePrinter
	p.print(reflect.ValueOf(value), 0)
	return p.String()
}

type valuePrinter struct{ strings.Builder }

func (p *valuePrinter) print(v reflect.Value, depth int) {
	switch {
	case !v.IsValid():
		p.WriteString("<nil>")
	case formatsItself(v):
		p.text(fmt.Sprint(v))
	case depth > maxValueDepth:
		p.WriteString("…")
	default:
		p.printKind(v, depth)
	}
}

func formatsItself(v reflect.Value) bool {
	if !v.CanInterface() {
		return false
	}
	switch v.Interface().(type) {
	case error, fmt.Stringer, fmt.Formatter:
		return true
	}
	return false
}

func (p *valuePrinter) printKind(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.String:
		p.text(v.String())
	case reflect.Interface:
		p.print(v.Elem(), depth)
	case reflect.Pointer:
		if !v.IsNil() {
			p.WriteByte('&')
		}
		p.print(v.Elem(), depth+1)
	case reflect.Slice, reflect.Array:
		p.items("[", "]", v.Len(), func(i int) { p.print(v.Index(i), depth+1) })
	case reflect.Struct:
		p.items("{", "}", v.NumField(), func(i int) { p.print(v.Field(i), depth+1) })
	case reflect.Map:
		entries := sortedEntries(v)
		p.items("map[", "]", len(entries), func(i int) {
			p.print(entries[i][0], depth+1)
			p.WriteByte(':')
			p.print(entries[i][1], depth+1)
		})
	case reflect.Func, reflect.Chan:
		p.WriteString(v.Type().String())
	default:
		fmt.Fprint(p, v)
	}
}

func (p *valuePrinter) items(opening, closing string, count int, item func(int)) {
	p.WriteString(opening)
	for i := range count {
		if i > 0 {
			p.WriteByte(' ')
		}
		if i == maxValueItems || p.Len() >= maxValueBytes {
			fmt.Fprintf(p, "… %s more", grouped(int64(count-i)))
			break
		}
		item(i)
	}
	p.WriteString(closing)
}

func (p *valuePrinter) text(s string) {
	room := max(maxValueBytes-p.Len(), 80)
	if len(s) <= room {
		p.WriteString(s)
		return
	}
	kept := strings.ToValidUTF8(s[:room], "")
	fmt.Fprintf(p, "%s… %s more bytes", kept, grouped(int64(len(s)-len(kept))))
}

// sortedEntries returns the pairs of key and value of a map.
func sortedEntries(m reflect.Value) [][2]reflect.Value {
	entries := make([][2]reflect.Value, 0, m.Len())
	for key, value := range m.Seq2() {
		entries = append(entries, [2]reflect.Value{key, value})
	}
	slices.SortFunc(entries, func(x, y [2]reflect.Value) int {
		switch a, b := x[0], y[0]; {
		case a.CanInt():
			return cmp.Compare(a.Int(), b.Int())
		case a.CanUint():
			return cmp.Compare(a.Uint(), b.Uint())
		case a.CanFloat():
			return cmp.Compare(a.Float(), b.Float())
		case a.Kind() == reflect.String:
			return cmp.Compare(a.String(), b.String())
		default:
			return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
		}
	})
	return entries
}
