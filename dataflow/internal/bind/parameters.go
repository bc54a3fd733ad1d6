package bind

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// parameters are the Go values behind ? and :name.
type parameters struct {
	positional []any
	// first is the position of the current text's first ?, and marks counts those of all the texts so far.
	first, marks int
	named        map[string]any
}

var namedValues = reflect.TypeFor[map[string]any]()

// newParameters sorts a call's arguments. A map[string]any, or a type that is defined on it, gives :name parameters.
func newParameters(args []any) parameters {
	var p parameters
	for _, arg := range args {
		value := reflect.ValueOf(arg)
		if value.Kind() != reflect.Map || !value.CanConvert(namedValues) {
			p.positional = append(p.positional, arg)
			continue
		}
		if p.named == nil {
			p.named = map[string]any{}
		}
		maps.Copy(p.named, value.Convert(namedValues).Interface().(map[string]any))
	}
	return p
}

func (p *parameters) startText(marks int) { p.first, p.marks = p.marks, p.marks+marks }

func (p *parameters) unused() error {
	if len(p.positional) > p.marks {
		return fmt.Errorf("argument %d has no ? to stand for", p.marks+1)
	}
	return nil
}

func (b *binder) argument(mark *syntax.Parameter) any {
	p := &b.parameters
	if mark.Name == "" {
		position := p.first + mark.Index
		if position >= len(p.positional) {
			b.fail(mark.Start, "there is no argument for this ?")
			return nil
		}
		return p.positional[position]
	}
	value, ok := p.named[mark.Name]
	if !ok {
		message := "there is no value for the parameter :" + mark.Name
		if len(p.named) > 0 {
			message += "; the nearest is :" + types.Nearest(mark.Name, slices.Sorted(maps.Keys(p.named)))
		}
		b.fail(mark.Start, "%s", message)
	}
	return value
}

func (b *binder) literal(at int, value any) plan.Expr {
	literal, err := fn.Literal(value)
	return b.checked(at, literal, err)
}

// members returns the values that a parameter stands for in the list of an IN: those of a slice, or itself.
func (b *binder) members(mark *syntax.Parameter) []plan.Expr {
	argument := b.argument(mark)
	slice := reflect.ValueOf(argument)
	if kind := slice.Kind(); kind != reflect.Slice && kind != reflect.Array || slice.Type().Elem().Kind() == reflect.Uint8 {
		return []plan.Expr{b.literal(mark.Start, argument)}
	}
	members := make([]plan.Expr, slice.Len())
	for i := range members {
		members[i] = b.literal(mark.Start, slice.Index(i).Interface())
	}
	return members
}
