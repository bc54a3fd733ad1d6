package vec

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Repeat returns a Constant vector of one value, given as the Go type that t's Kind names, or nil.
func Repeat(t types.Type, value any, rows int) *Vector {
	b := NewBuilder(t)
	b.Append(value)
	v := b.Finish()
	v.Form, v.Len = Constant, rows
	switch x := value.(type) {
	case int32:
		v.Bounds = Bounds{Known: true, Min: int64(x), Max: int64(x)}
	case int64:
		v.Bounds = Bounds{Known: true, Min: x, Max: x}
	}
	return v
}

// Slice returns rows from up to to, sharing v's memory. A Constant may be sliced to any length.
func (v *Vector) Slice(a *Arena, from, to int) *Vector {
	out := a.Header(*v)
	out.Len = to - from
	if v.Form == Constant {
		out.Distinct = false
		return out
	}
	if v.Nulls != nil {
		out.Nulls = v.Nulls[from:to]
	}
	if v.Form == Dictionary {
		out.Codes = v.Codes[from:to]
		return out
	}
	width := Width(v.Type.Kind)
	out.Data = v.Data[from*width : to*width]
	if v.Type.Kind == types.KindStruct {
		out.Children = make([]*Vector, len(v.Children))
		for i, child := range v.Children {
			out.Children[i] = child.Slice(a, from, to)
		}
	}
	return out
}

// Take returns the given rows, in the same form. Strings, list elements and dictionaries are shared, not copied.
func (v *Vector) Take(a *Arena, rows []uint32) *Vector {
	out := a.Header(*v)
	out.Len, out.Distinct = len(rows), false
	if v.Form == Constant {
		return out
	}
	if v.Nulls != nil {
		out.Nulls = gather(a, v.Nulls, rows)
	}
	if v.Form == Dictionary {
		out.Codes = gather(a, v.Codes, rows)
		return out
	}
	switch Width(v.Type.Kind) {
	case 0:
		out.Children = make([]*Vector, len(v.Children))
		for i, child := range v.Children {
			out.Children[i] = child.Take(a, rows)
		}
	case 1:
		out.Data = gather(a, v.Data, rows)
	case 4:
		out.Data = view[byte](gather(a, Values[uint32](v), rows))
	case 8:
		out.Data = view[byte](gather(a, Values[uint64](v), rows))
	default:
		out.Data = view[byte](gather(a, Values[[2]uint64](v), rows))
	}
	return out
}

func gather[T any](a *Arena, values []T, rows []uint32) []T {
	out := Alloc[T](a, len(rows))[:len(rows)]
	for i, row := range rows {
		out[i] = values[row]
	}
	return out
}

// Flatten returns the same rows in the Flat form.
func (v *Vector) Flatten(a *Arena) *Vector {
	switch v.Form {
	case Constant:
		one, zeros := a.Header(*v), Alloc[uint32](a, v.Len)
		one.Form, one.Len = Flat, 1
		clear(zeros)
		return one.Take(a, zeros)
	case Dictionary:
		out := v.Dict.Take(a, v.Codes)
		out.Type, out.Nulls, out.Stable = v.Type, v.Nulls, out.Stable && v.Stable
		if v.Bounds.Known {
			out.Bounds = v.Bounds
		}
		return out
	}
	return v
}

// Keep returns v if it is Stable, and otherwise a Stable copy in the same form that holds only its own rows.
func (v *Vector) Keep() *Vector {
	if v.Stable {
		return v
	}
	if v.Form == Constant {
		return Repeat(v.Type, v.Value(0), v.Len)
	}
	if v.Form == Dictionary {
		return v.withCodes(slices.Clone(v.Codes))
	}
	if !v.Type.IsNested() && (!hasBytes(v.Type.Kind) || v.Lasting()) {
		out := *v
		out.Stable, out.Data, out.Nulls = true, cloneAligned(v.Data, Width(v.Type.Kind)), nil
		if slices.Contains(v.Nulls, true) {
			out.Nulls = slices.Clone(v.Nulls)
		}
		return &out
	}
	b := NewBuilder(v.Type)
	b.AppendVector(v)
	kept := b.Finish()
	kept.Bounds, kept.Distinct = v.Bounds, v.Distinct
	return kept
}

// withCodes returns a Stable copy of a Dictionary, given a copy of its codes.
func (v *Vector) withCodes(codes []uint32) *Vector {
	out := *v
	out.Stable, out.Codes, out.Nulls = true, codes, append([]bool(nil), v.Nulls...)
	return &out
}

// cloneAligned copies values into new memory, which unlike that of make is not zeroed first.
func cloneAligned(data []byte, width int) []byte {
	switch width {
	case 1:
		return slices.Clone(data)
	case 4:
		return view[byte](slices.Clone(view[uint32](data)))
	}
	return view[byte](slices.Clone(view[uint64](data)))
}
