package jsonrecords

import (
	"bytes"
	"slices"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// shape is what the values at one place in the records have in common.
type shape struct {
	kind kind
	// t is the type of a boolean, a number or a text, or the one that was declared.
	t        types.Type
	declared bool
	// long says that some integer would change as a float.
	long bool
	// members are an object's fields, or a list's one element.
	members members
}

// members are named shapes, in the order in which they were first seen.
type members struct {
	names  []string
	shapes []*shape
	index  map[string]int
}

func (m *members) at(name []byte) *shape {
	if i, ok := m.index[string(name)]; ok {
		return m.shapes[i]
	}
	m.add(string(name), new(shape))
	return m.shapes[len(m.shapes)-1]
}

func (m *members) add(name string, s *shape) {
	if m.index == nil {
		m.index = map[string]int{}
	}
	m.index[name] = len(m.names)
	m.names, m.shapes = append(m.names, name), append(m.shapes, s)
}

func (m *members) clone() members {
	var copied members
	for i, s := range m.shapes {
		own := *s
		own.members = s.members.clone()
		copied.add(m.names[i], &own)
	}
	return copied
}

func (m *members) schema() types.Schema {
	schema := make(types.Schema, len(m.names))
	for i, name := range m.names {
		schema[i] = types.Field{Name: name, Type: m.shapes[i].typeOf()}
	}
	return schema
}

func declaredShape(t types.Type) *shape {
	s := &shape{kind: mixed, t: t, declared: true}
	for _, field := range t.Fields {
		s.members.add(field.Name, declaredShape(field.Type))
	}
	switch t.Kind {
	case types.KindList:
		s.kind = list
	case types.KindStruct:
		s.kind = object
	}
	return s
}

func (s *shape) typeOf() types.Type {
	switch {
	case s.declared:
	case s.kind == list:
		return types.List(s.members.shapes[0].typeOf())
	case s.kind == object && len(s.members.names) > 0:
		return types.Struct(s.members.schema()...)
	case s.kind == null, s.kind == mixed, s.kind == object:
		return types.String
	}
	return s.t
}

// scalarType returns the narrowest type of a value that is not nested, and whether it is too long for a float.
func scalarType(v *value) (t types.Type, long bool) {
	switch v.kind {
	case boolean:
		return types.Bool, false
	case number:
		if n, ok := convert.ParseInt(v.text); ok {
			return types.Int64, n > 1<<53 || n < -1<<53
		}
		if _, ok := convert.ParseFloat(v.text); ok && bytes.ContainsAny(v.text, ".eEN") || v.text[len(v.text)-1] == 'y' {
			return types.Float64, false
		}
		return types.String, true
	}
	switch _, shape, ok := convert.ParseTimestamp(v.text); {
	case !ok || len(v.text) < len("2006-01-02") || v.text[4] != '-':
		return types.String, false
	case shape&convert.HasOffset != 0:
		return types.Zoned(types.DefaultZone()), false
	case shape&convert.HasClock != 0:
		return types.Timestamp, false
	}
	return types.Date, false
}

// add widens the shape to take in the value at a position of the tape.
func (s *shape) add(tape []value, at int) {
	v := &tape[at]
	switch {
	case v.kind == null || s.declared || s.kind == mixed:
		return
	case s.kind != null && s.kind != v.kind, len(s.members.names) > types.MaxColumns:
		*s = shape{kind: mixed}
		return
	case v.kind == list || v.kind == object:
		if s.kind = v.kind; v.kind == list {
			s.members.at(nil)
		}
		for child := at + 1; child < v.end; child = tape[child].end {
			s.members.at(tape[child].key).add(tape, child)
		}
		return
	}
	t, long := scalarType(v)
	if s.kind == null {
		s.kind, s.t = v.kind, t
	}
	common, ok := types.Common(s.t, t)
	if s.long = s.long || long; !ok || (s.t.Zone == "") != (t.Zone == "") || s.long && common.IsFloat() {
		common = types.String
	}
	s.t = common
}

// stored returns the value at a position of the tape as the engine stores it, if it has the shape.
func (s *shape) stored(tape []value, at int) (any, bool) {
	v := &tape[at]
	switch {
	case v.kind == null:
		return nil, true
	case s.kind != v.kind && s.kind != mixed:
		return nil, false
	case s.kind == list:
		items := []any{}
		for child := at + 1; child < v.end; child = tape[child].end {
			item, ok := s.members.shapes[0].stored(tape, child)
			if !ok {
				return nil, false
			}
			items = append(items, item)
		}
		return items, true
	case s.kind == object:
		return s.storedObject(tape, at)
	case s.typeOf().Kind == types.KindString:
		return string(v.text), true
	case !s.declared && !s.holds(v):
		return nil, false
	}
	return cells.ParseJSONText(s.t, v.text)
}

// holds reports whether the inferred type would have stayed as it is on seeing a scalar.
func (s *shape) holds(v *value) bool {
	t, long := scalarType(v)
	return t.Equal(s.t) || t.Kind == types.KindInt64 && s.t.IsFloat() && !long || t.Kind == types.KindDate && s.t.Equal(types.Timestamp)
}

func (s *shape) storedObject(tape []value, at int) (any, bool) {
	fields := make([]any, len(s.members.names))
	for child := at + 1; child < tape[at].end; child = tape[child].end {
		i, ok := s.members.index[string(tape[child].key)]
		if ok {
			fields[i], ok = s.members.shapes[i].stored(tape, child)
		} else {
			ok = s.declared
		}
		if !ok {
			return nil, false
		}
	}
	if len(fields) == 0 {
		return "{}", true
	}
	return fields, true
}

// appendTo is stored, with short ways for the common scalars.
func (s *shape) appendTo(b *vec.Builder, tape []value, at int) bool {
	switch v := &tape[at]; {
	case v.kind == text && s.kind == text && s.t.Kind == types.KindString:
		b.AppendBytes(v.text)
		return true
	case v.kind == number && s.t.Kind == types.KindInt64:
		if n, ok := convert.ParseInt(v.text); ok {
			vec.Push(b, n)
			return true
		}
	case v.kind == number && s.t.Kind == types.KindFloat64:
		if x, ok := convert.ParseFloat(v.text); ok && x < 1<<53 && x > -1<<53 {
			vec.Push(b, x)
			return true
		}
	}
	stored, ok := s.stored(tape, at)
	if ok {
		b.Append(stored)
	}
	return ok
}

// scalarColumn names the column of records that are not objects.
const scalarColumn = "value"

// flatten calls visit with each value of a record and its dotted name. It enters an object unless visit took it.
func flatten(tape []value, name *[]byte, visit func(name []byte, at int) (took bool)) {
	if tape[0].kind != object {
		visit(append((*name)[:0], scalarColumn...), 0)
		return
	}
	var enter func(at, prefix int)
	enter = func(at, prefix int) {
		for child := at + 1; child < tape[at].end; child = tape[child].end {
			if *name = append((*name)[:prefix], tape[child].key...); !visit(*name, child) && tape[child].kind == object {
				*name = append(*name, '.')
				enter(child, len(*name))
			}
		}
	}
	enter(0, 0)
}

// withoutParents drops the columns that hold only nulls where other records have an object, as that has its own.
func (m *members) withoutParents() members {
	sorted := slices.Sorted(slices.Values(m.names))
	var kept members
	for i, name := range m.names {
		at, _ := slices.BinarySearch(sorted, name+".")
		if m.shapes[i].kind != null || at == len(sorted) || !bytes.HasPrefix([]byte(sorted[at]), []byte(name+".")) {
			kept.add(name, m.shapes[i])
		}
	}
	return kept
}
