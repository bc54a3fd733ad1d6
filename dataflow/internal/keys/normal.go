// Package keys groups, finds, hashes, compares and sorts rows by their keys.
// Throughout, -0 equals 0, NaN equals NaN and lies above every number, and null equals null.
package keys

import (
	"encoding/binary"
	"math"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const signBit = 1 << 63

// FloatRank returns an integer that orders as x does.
func FloatRank(x float64) int64 {
	const nan = 0x7ff8 << 48
	bits := int64(math.Float64bits(x))
	if bits&math.MaxInt64 > 0x7ff<<52 {
		bits = nan
	}
	sign := bits >> 63
	return (bits&math.MaxInt64 ^ sign) - sign
}

// RankedFloat undoes FloatRank.
func RankedFloat(rank int64) float64 {
	sign := rank >> 63
	return math.Float64frombits(uint64((rank^sign)-sign) | uint64(sign)&signBit)
}

// FloatRanks returns the FloatRank of each row of a Flat float vector.
func FloatRanks(arena *vec.Arena, v *vec.Vector) []int64 {
	ranks := vec.Alloc[int64](arena, v.Len)
	if v.Type.Kind == types.KindFloat32 {
		for i, x := range v.Float32s()[:len(ranks)] {
			ranks[i] = FloatRank(float64(x))
		}
		return ranks
	}
	for i, x := range v.Float64s()[:len(ranks)] {
		ranks[i] = FloatRank(x)
	}
	return ranks
}

// intervalLength counts a month as 30 days and a day as 24 hours, which is how intervals compare.
func intervalLength(d types.Duration) types.Int128 {
	days := convert.Mul64(30*int64(d.Months)+int64(d.Days), types.MicrosPerDay)
	length, _ := convert.Add128(days, convert.Widen(d.Micros))
	return length
}

// isCompound reports whether values of t are handled as their Normal bytes.
func isCompound(t types.Type) bool { return t.IsNested() || t.Kind == types.KindInterval }

// AppendNormal appends bytes that compare as the row's value does, with null highest. None is a prefix of another.
func AppendNormal(to []byte, v *vec.Vector, row int) []byte {
	const end, present, null = 0, 1, 2
	if v.IsNull(row) {
		return append(to, null)
	}
	to = append(to, present)
	v, row = v.Locate(row)
	switch v.Type.Kind {
	case types.KindString, types.KindBinary:
		for _, b := range v.At(v.Spans()[row]) {
			if to = append(to, b); b == 0 {
				to = append(to, 1)
			}
		}
		return append(to, 0, 0)
	case types.KindList:
		for span, i := v.Spans()[row], 0; i < span.Len(); i++ {
			to = AppendNormal(to, v.Children[0], span.Start()+i)
		}
		return append(to, end)
	case types.KindStruct:
		for _, child := range v.Children {
			to = AppendNormal(to, child, row)
		}
		return to
	case types.KindDecimal:
		return appendWide(to, v.Decimals()[row])
	case types.KindInterval:
		return appendWide(to, intervalLength(v.Intervals()[row]))
	}
	return binary.BigEndian.AppendUint64(to, uint64(scalarRank(v, row))^signBit)
}

func appendWide(to []byte, x types.Int128) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(to, uint64(x.Hi)^signBit), x.Lo)
}

// scalarRank returns an integer that orders as a stored value of at most 8 bytes does.
func scalarRank(v *vec.Vector, at int) int64 {
	switch v.Type.Kind {
	case types.KindNull, types.KindBool:
		return int64(v.Data[at])
	case types.KindInt32, types.KindDate:
		return int64(v.Int32s()[at])
	case types.KindFloat32:
		return FloatRank(float64(v.Float32s()[at]))
	case types.KindFloat64:
		return FloatRank(v.Float64s()[at])
	}
	return v.Int64s()[at]
}

// normalized returns a Flat binary vector of the Normal bytes of each row, with v's nulls.
func normalized(arena *vec.Arena, v *vec.Vector) *vec.Vector {
	v = v.Flatten(arena)
	out := arena.New(types.Binary, v.Len)
	out.Nulls = v.Nulls
	for row := range v.Len {
		start := len(out.Bytes)
		out.Bytes = AppendNormal(out.Bytes, v, row)
		out.Spans()[row] = vec.NewSpan(start, len(out.Bytes)-start)
	}
	return out
}

// Sequence returns the numbers from up to to.
func Sequence(arena *vec.Arena, from, to int) []uint32 {
	rows := vec.Alloc[uint32](arena, to-from)
	for i := range rows {
		rows[i] = uint32(from + i)
	}
	return rows
}
