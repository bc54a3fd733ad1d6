package fn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	register(Nested,
		&function{
			name: "list_value", aliases: "list_pack", params: "x any...?", doc: "The list of the arguments. [a, b] is the same.", example: "list_value(1, null)", result: "[1, NULL]",
			run: makeList, seesNulls: true,
			resolve: func(call *plan.Call) (_ plan.Expr, err error) {
				if len(call.Args) == 0 {
					return &plan.Literal{Value: []any{}, T: types.List(types.Null)}, nil
				}
				if call.Args, err = Unify(call.Args...); err != nil {
					return nil, err
				}
				return listOf(call, plainType(call.Args[0]))
			},
		},
		&function{
			name: "list_element", aliases: "list_extract array_extract", params: "list list, i int", example: "list_element([5, 6], 2)", result: "6",
			doc: "Element i, from 1, or from the end if negative; null if there is none. list[i] is the same.", run: listElement, cost: 4,
			resolve: func(call *plan.Call) (plan.Expr, error) { return typed(call, call.Args[0].Type().Elem()) },
		},
		&function{
			name: "list_length", aliases: "array_length", params: "list list", doc: "The number of elements.", example: "list_length([5, null])", result: "2",
			returns: types.Int64, run: spanLengths, cost: 1,
		},
		&function{
			name: "list_contains", aliases: "array_contains list_has", params: "list list, x any", doc: "Whether some element equals x.",
			example: "list_contains([5, 6], 6)", result: "true", resolve: resolveListContains, run: listContains,
		},
		&function{
			name: "array_to_string", params: "list list, separator string", doc: "The elements that are not null as text, with the separator between them.",
			example: "array_to_string([5, null, 6], '-')", result: "5-6", run: joinList,
			resolve: func(call *plan.Call) (plan.Expr, error) {
				return typed(call, types.String, coerce(call.Args[0], types.List(types.String)), call.Args[1])
			},
		},
		&function{
			name: "struct_pack", params: "name any, x any...", doc: "A struct of names and values in turn. {name: x} and struct_pack(name := x) are the same.",
			example: "struct_pack('a', 1, 'b', 'x')", result: "{'a': 1, 'b': x}", resolve: resolveStruct, bind: bindStruct, seesNulls: true, cost: 1,
		},
		&function{
			name: "struct_field", aliases: "struct_extract", params: "struct any, name word", doc: "One field. struct.name is the same.",
			example: "struct_field({'a': 1}, 'a')", result: "1", resolve: resolveField, cost: 1,
			bind: func(b *binding) kernel {
				name, _ := literalOf[string](b.call.Args[1])
				field, _ := types.Schema(b.call.Args[0].Type().Fields).Find(name)
				b.keep(0)
				return func(j *job, args []*vec.Vector) *vec.Vector { return j.arena.Header(*args[0].Children[field]) }
			},
		},
	)
}

// boxed is the slow kernel of a function of stored values, none of which is null.
func boxed(f func(values []any) any) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		out, values := vec.NewBuilder(j.t), make([]any, len(args))
		for i := range j.rows {
			if j.isNull(i) || !j.fits(i, out.Size(), 0) {
				out.AppendNull()
				continue
			}
			for k, arg := range args {
				values[k] = arg.Value(i)
			}
			out.Append(f(values))
		}
		return j.arena.Header(*out.Finish())
	}
}

func makeList(j *job, args []*vec.Vector) *vec.Vector {
	v, lists := resultOf[vec.Span](j)
	all, order := vec.NewBuilder(j.t.Elem()), vec.Alloc[uint32](j.arena, j.rows*len(args))
	for k, arg := range args {
		all.AppendVector(arg)
		for i := range lists {
			order[i*len(args)+k], lists[i] = uint32(k*j.rows+i), vec.NewSpan(i*len(args), len(args))
		}
	}
	v.Children = []*vec.Vector{all.Finish().Take(j.arena, order)}
	return v
}

func listElement(j *job, args []*vec.Vector) *vec.Vector {
	elements, rows := args[0].Children[0], vec.Alloc[uint32](j.arena, j.rows)
	if elements.Len == 0 {
		return vec.Repeat(j.t, nil, j.rows).Flatten(j.arena)
	}
	for i, s := range args[0].Spans() {
		n := args[1].Int64s()[i]
		if n < 0 {
			n += int64(s.Len()) + 1
		}
		if rows[i] = uint32(s.Start()) + uint32(n-1); n < 1 || n > int64(s.Len()) {
			rows[i] = 0
			j.setNull(i)
		}
	}
	return elements.Take(j.arena, rows)
}

func resolveListContains(call *plan.Call) (plan.Expr, error) {
	both, err := Unify(plan.Column{Name: "element", T: call.Args[0].Type().Elem()}, call.Args[1])
	if err != nil {
		return nil, errTypes
	}
	return typed(call, types.Bool, coerce(call.Args[0], types.List(both[0].Type())), both[1])
}

func listContains(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[bool](j)
	for i, s := range args[0].Spans() {
		out[i] = false
		for at := s.Start(); at < s.End() && !out[i]; at++ {
			out[i] = compareRows(args[0].Children[0], at, args[1], i) == 0
		}
	}
	return v
}

func joinList(j *job, args []*vec.Vector) *vec.Vector {
	elements := args[0].Children[0]
	return j.writeText(func(dst []byte, i int) []byte {
		var separator []byte
		for s, at := args[0].Spans()[i], 0; at < s.Len() && len(dst) <= maxBatchText; at++ {
			if !elements.IsNull(s.Start() + at) {
				dst, separator = append(append(dst, separator...), textAt(elements, s.Start()+at)...), textAt(args[1], i)
			}
		}
		return dst
	})
}

func resolveStruct(call *plan.Call) (plan.Expr, error) {
	var fields []types.Field
	seen := types.Names{}
	for pair := range slices.Chunk(call.Args, 2) {
		name, ok := literalOf[string](pair[0])
		switch {
		case !ok || len(pair) < 2:
			return nil, errors.New("each value needs a constant name, as in struct_pack(a := 1)")
		case seen[name]:
			return nil, fmt.Errorf("the field %q is listed twice", name)
		case nesting(pair[1].Type()) >= types.MaxNesting:
			return nil, errTooDeep
		}
		fields, seen[name] = append(fields, types.Field{Name: name, Type: plainType(pair[1])}), true
	}
	return typed(call, types.Struct(fields...))
}

func bindStruct(b *binding) kernel {
	b.Operands = nil
	for pair := range slices.Chunk(b.call.Args, 2) {
		b.Operands = append(b.Operands, pair[1])
	}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v := j.arena.New(j.t, j.rows)
		v.Children = slices.Clone(args)
		return v
	}
}

func resolveField(call *plan.Call) (plan.Expr, error) {
	t := call.Args[0].Type()
	if t.Kind != types.KindStruct {
		return nil, fmt.Errorf("%s, which has no fields", describe(call.Args[0]))
	}
	name, _ := literalOf[string](call.Args[1])
	field, err := types.Find("field", name, types.Schema(t.Fields).Names())
	if err != nil {
		return nil, err
	}
	return typed(call, t.Fields[field].Type, call.Args[0], textLiteral(t.Fields[field].Name))
}
