package cell

import (
	"go/types"
	"maps"
	"slices"
)

// moveVariables carries variables over to the new definitions of their types, where only the methods have changed.
func (a *attempt) moveVariables() {
	moves := map[*types.TypeName]*types.Named{}
	for name, b := range a.unit.names {
		old := a.notebook.names[name]
		if b.Kind != Type || old == nil || old.Kind != Type {
			continue
		}
		was, _ := old.Object.Type().(*types.Named)
		if now, ok := b.Object.Type().(*types.Named); ok && was != nil && shape(was) == shape(now) {
			moves[was.Obj()] = now
		}
	}
	lost := func(t types.Type) bool {
		return slices.ContainsFunc(a.allSuperseded(t), func(name *types.TypeName) bool { return moves[name] == nil })
	}
	for count := 0; count != len(moves); {
		count = len(moves)
		maps.DeleteFunc(moves, func(was *types.TypeName, now *types.Named) bool {
			return lost(was.Type().Underlying()) || !types.Identical(substitute(was.Type().Underlying(), moves), now.Underlying()) && now.TypeParams() == nil
		})
	}
	if len(moves) == 0 {
		return
	}
	for _, b := range a.notebook.Declared() {
		t := b.Object.Type()
		if b.Kind == Variable && a.unit.names[b.Name()] == nil && a.superseded(t) != nil && !lost(t) {
			moved := a.notebook.variable(b.Name(), substitute(t, moves), b.Slot)
			a.unit.names[b.Name()] = moved
			a.unit.Moved = append(a.unit.Moved, moved)
		}
	}
	for was, now := range moves {
		a.unit.Renewed = append(a.unit.Renewed, Renewal{was.Type().(*types.Named), now})
	}
}

func shape(t *types.Named) string { return t.String() + " " + t.Underlying().String() }

// superseded returns a type within t that has been redefined, or nil.
func (a *attempt) superseded(t types.Type) *types.TypeName {
	if list := a.allSuperseded(t); len(list) > 0 {
		return list[0]
	}
	return nil
}

func (a *attempt) allSuperseded(t types.Type) []*types.TypeName {
	var list []*types.TypeName
	mapNamed(t, func(named *types.Named) *types.Named {
		if name := named.Obj(); name.Pkg() == a.notebook.Package {
			if now := a.lookup(name.Name()); now != nil && now.Kind != Variable && now.Object != name {
				list = append(list, name)
			}
		}
		return named
	})
	return list
}

func substitute(t types.Type, moves map[*types.TypeName]*types.Named) types.Type {
	return mapNamed(t, func(named *types.Named) *types.Named {
		if now := moves[named.Obj()]; now != nil {
			return now
		}
		return named
	})
}

// mapNamed rebuilds t with f applied to each named type in it. For an instance, f gets the generic type.
func mapNamed(t types.Type, f func(*types.Named) *types.Named) types.Type {
	tuple := func(list *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range list.Variables() {
			vars = append(vars, types.NewParam(v.Pos(), v.Pkg(), v.Name(), mapNamed(v.Type(), f)))
		}
		return types.NewTuple(vars...)
	}
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		origin := f(t.Origin())
		var args []types.Type
		for arg := range t.TypeArgs().Types() {
			args = append(args, mapNamed(arg, f))
		}
		if len(args) == 0 {
			return origin
		}
		if instance, err := types.Instantiate(nil, origin, args, false); err == nil {
			return instance
		}
	case *types.Pointer:
		return types.NewPointer(mapNamed(t.Elem(), f))
	case *types.Slice:
		return types.NewSlice(mapNamed(t.Elem(), f))
	case *types.Array:
		return types.NewArray(mapNamed(t.Elem(), f), t.Len())
	case *types.Chan:
		return types.NewChan(t.Dir(), mapNamed(t.Elem(), f))
	case *types.Map:
		return types.NewMap(mapNamed(t.Key(), f), mapNamed(t.Elem(), f))
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, tuple(t.Params()), tuple(t.Results()), t.Variadic())
	case *types.Struct:
		var fields []*types.Var
		var tags []string
		for i := range t.NumFields() {
			v := t.Field(i)
			fields = append(fields, types.NewField(v.Pos(), v.Pkg(), v.Name(), mapNamed(v.Type(), f), v.Embedded()))
			tags = append(tags, t.Tag(i))
		}
		return types.NewStruct(fields, tags)
	case *types.Interface:
		if !t.IsMethodSet() || t.Empty() {
			return t
		}
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(m.Pos(), m.Pkg(), m.Name(), mapNamed(m.Type(), f).(*types.Signature)))
		}
		return types.NewInterfaceType(methods, nil).Complete()
	}
	return t
}
