package session

import (
	"encoding"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/kernel/internal/cell"
)

// variable returns a variable of the notebook itself, or an invalid value.
func (s *Session) variable(name string) reflect.Value {
	if b := s.notebook.Own(name); b != nil && b.Kind == cell.Variable {
		return b.Slot.Value()
	}
	return reflect.Value{}
}

// Lookup returns the value of a variable.
func (s *Session) Lookup(name string) (any, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.variable(name); v.IsValid() {
		return v.Interface(), true
	}
	return nil, false
}

// Variables lists the notebook's variables by name.
func (s *Session) Variables() []Variable {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []Variable
	for _, b := range s.notebook.Declared() {
		if v := s.variable(b.Name()); v.IsValid() {
			list = append(list, Variable{b.Name(), types.TypeString(b.Object.Type(), s.notebook.Qualifier), v.Interface()})
		}
	}
	return list
}

// Define declares a variable of the value's type, replacing any other use of the name.
func (s *Session) Define(name string, value any) error {
	if !token.IsIdentifier(name) || name == "_" {
		return fmt.Errorf("%q cannot be the name of a Go variable", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := reflect.ValueOf(new(any))
	if value != nil {
		p = reflect.New(reflect.TypeOf(value))
		p.Elem().Set(reflect.ValueOf(value))
	}
	t, err := s.types.Checked(p.Type().Elem(), s.catalog.Import)
	if err != nil {
		return fmt.Errorf("cannot define %s: %w", name, err)
	}
	s.notebook.Define(name, t).Slot.Declare(p)
	return nil
}

// SetParameter parses text as the type of the named variable and assigns it.
func (s *Session) SetParameter(name, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.variable(name)
	if !v.IsValid() {
		if b := s.notebook.Own(name); b != nil && b.Kind == cell.Constant {
			return errors.New("it is a constant; declare it as a variable")
		}
		return errors.New("the notebook has no such variable")
	}
	parsed, err := parseAs(v.Type(), text)
	if err != nil {
		return err
	}
	v.Set(parsed)
	return nil
}

var timeLayouts = []string{time.RFC3339Nano, time.DateOnly, time.DateTime, "2006-01-02T15:04:05"}

func parseAs(t reflect.Type, text string) (reflect.Value, error) {
	v := reflect.New(t).Elem()
	var parsed any
	var err error
	switch p, _ := v.Addr().Interface().(encoding.TextUnmarshaler); {
	case t == reflect.TypeFor[time.Duration]():
		parsed, err = time.ParseDuration(text)
	case t == reflect.TypeFor[time.Time]():
		for _, layout := range timeLayouts {
			if parsed, err = time.Parse(layout, text); err == nil {
				break
			}
		}
	case p != nil:
		return v, p.UnmarshalText([]byte(text))
	case t.Kind() == reflect.String:
		parsed = text
	case t.Kind() == reflect.Bool:
		parsed, err = strconv.ParseBool(text)
	case v.CanInt():
		parsed, err = strconv.ParseInt(text, 10, t.Bits())
	case v.CanUint():
		parsed, err = strconv.ParseUint(text, 10, t.Bits())
	case v.CanFloat():
		parsed, err = strconv.ParseFloat(text, t.Bits())
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Slice:
		return parseList(t, text)
	default:
		return v, fmt.Errorf("a value of type %v cannot be given as text", t)
	}
	if err != nil {
		return v, fmt.Errorf("%q is not a valid %v", text, t)
	}
	return reflect.ValueOf(parsed).Convert(t), nil
}

// parseList reads values that are separated by commas.
func parseList(t reflect.Type, text string) (reflect.Value, error) {
	list := reflect.MakeSlice(t, 0, 0)
	if text == "" {
		return list, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		v, err := parseAs(t.Elem(), strings.TrimSpace(item))
		if err != nil {
			return list, err
		}
		list = reflect.Append(list, v)
	}
	return list, nil
}
