package keys

import "github.com/rowmill/rowmill/dataflow/internal/spill"

// findDirect looks packed keys up in the array, and reports whether all were there.
func findDirect(ids []uint32, packed []uint64, direct []uint32) bool {
	mask, all := uint64(len(direct)-1), uint32(0)
	for row, word := range packed[:len(ids)] {
		id := direct[word&mask] - 1
		ids[row] = id
		all |= id
	}
	return all != Missing
}

// findAllDirect looks the commonest keys, one integer or two without nulls, up in the array without packing them
// first. It reports whether it could, and all were there.
func (t *Table) findAllDirect(ids []uint32, keys []ints) bool {
	if t.direct == nil || len(t.columns) > 2 || len(keys) != 2*len(t.columns) {
		return false
	}
	if len(t.columns) == 1 {
		switch keys[0].width {
		case 4:
			return findKnown(ids, t, spill.View[int32](keys[0].data), keys[0].nulls)
		case 8:
			return findKnown(ids, t, spill.View[int64](keys[0].data), keys[0].nulls)
		}
		return false
	}
	a, b := keys[0], keys[2]
	switch fa, fb := t.layout.fields[0], t.layout.fields[2]; {
	case a.nulls != nil || b.nulls != nil || a.width < 4 || b.width < 4:
		return false
	case a.width == 4 && b.width == 4:
		return findTwo(ids, t.direct, spill.View[int32](a.data), spill.View[int32](b.data), fa, fb)
	case a.width == 4:
		return findTwo(ids, t.direct, spill.View[int32](a.data), spill.View[int64](b.data), fa, fb)
	case b.width == 4:
		return findTwo(ids, t.direct, spill.View[int64](a.data), spill.View[int32](b.data), fa, fb)
	default:
		return findTwo(ids, t.direct, spill.View[int64](a.data), spill.View[int64](b.data), fa, fb)
	}
}

// The loops below are kept out of line, where they have the registers to themselves.

//go:noinline
func findKnown[T integer](ids []uint32, t *Table, values []T, nulls []bool) bool {
	value, null := t.layout.fields[0], t.layout.fields[1]
	direct, base, size := t.direct, value.base, value.mask()+1
	values = values[:len(ids)]
	if nulls == nil {
		direct = direct[:size]
		for row, value := range values {
			code := uint64(int64(value) - base)
			if code >= uint64(len(direct)) || direct[code] == 0 {
				return false
			}
			ids[row] = direct[code] - 1
		}
		return true
	}
	if null.bits == 0 {
		return false
	}
	for row, isNull := range spill.View[uint8](nulls)[:len(ids)] {
		code := uint64(int64(values[row])-base) & (uint64(isNull) - 1)
		if code >= size {
			return false
		}
		above := direct[code+size*uint64(isNull)]
		if above == 0 {
			return false
		}
		ids[row] = above - 1
	}
	return true
}

//go:noinline
func findTwo[A, B integer](ids, direct []uint32, as []A, bs []B, a, b field) bool {
	baseA, baseB, maskA, maskB, scale := a.base, b.base, a.mask(), b.mask(), uint64(1)<<b.shift
	as, bs = as[:len(ids)], bs[:len(ids)]
	for row := range ids {
		codeA, codeB := uint64(int64(as[row])-baseA), uint64(int64(bs[row])-baseB)
		if codeA > maskA || codeB > maskB {
			return false
		}
		above := direct[codeA+codeB*scale]
		if above == 0 {
			return false
		}
		ids[row] = above - 1
	}
	return true
}

// findOne gives each row of one integer key its id, or Missing.
//
//go:noinline
func findOne[T integer](ids, direct []uint32, values []T, base int64) {
	mask := uint64(len(direct) - 1)
	for row, value := range values[:len(ids)] {
		code := uint64(int64(value) - base)
		above := direct[code&mask]
		if code > mask {
			above = 0
		}
		ids[row] = above - 1
	}
}
