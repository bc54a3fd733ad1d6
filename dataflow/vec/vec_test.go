package vec_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

var record = types.Struct(types.Field{Name: "s", Type: types.String}, types.Field{Name: "l", Type: types.List(types.Int32)})

func drawValue(t *rapid.T, of types.Type) any {
	if rapid.IntRange(0, 4).Draw(t, "null") == 0 {
		return nil
	}
	items := []any{}
	switch of.Kind {
	case types.KindBool:
		return rapid.Bool().Draw(t, "bool")
	case types.KindInt32:
		return rapid.Int32().Draw(t, "int")
	case types.KindDecimal:
		return types.Int128{Lo: rapid.Uint64().Draw(t, "lo"), Hi: rapid.Int64().Draw(t, "hi")}
	case types.KindString:
		return rapid.StringN(0, 20, -1).Draw(t, "text")
	case types.KindList:
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			items = append(items, drawValue(t, of.Elem()))
		}
	default:
		for _, field := range of.Fields {
			items = append(items, drawValue(t, field.Type))
		}
	}
	return items
}

// Whatever is done to a vector, it must hold the values that the same steps leave in a plain slice.
func TestVectorsActAsSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		of := rapid.SampledFrom([]types.Type{types.Bool, types.Int32, types.Decimal(38, 0), types.String, record, types.List(record)}).Draw(t, "type")
		builder, arena := vec.NewBuilder(of), &vec.Arena{}
		var model []any
		for range rapid.IntRange(1, 12).Draw(t, "rows") {
			model = append(model, drawValue(t, of))
			builder.Append(model[len(model)-1])
		}
		v := builder.Finish()
		for range 6 {
			row := rapid.IntRange(0, len(model)-1).Draw(t, "row")
			switch rapid.IntRange(0, 5).Draw(t, "step") {
			case 0:
				v, model = v.Slice(arena, row, v.Len), model[row:]
			case 1:
				v, model = v.Take(arena, []uint32{uint32(row), 0, uint32(row)}), []any{model[row], model[0], model[row]}
			case 2:
				v = v.Flatten(arena)
			case 3:
				v, model = vec.Repeat(of, model[row], 2), []any{model[row], model[row]}
			case 4:
				builder.AppendVector(v)
				builder.AppendVector(v)
				v, model = builder.Finish(), append(model[:len(model):len(model)], model...)
			case 5:
				v = v.Keep()
				arena.Reset()
				clear(vec.Alloc[byte](arena, 256)) // what was kept must not live here
			}
			for i, want := range model {
				if got := v.Value(i); v.Len != len(model) || !reflect.DeepEqual(got, want) {
					t.Fatalf("row %d of %d: got %v, want %v", i, v.Len, got, want)
				}
			}
		}
	})
}
