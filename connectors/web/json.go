package web

import (
	"bytes"
	"context"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// JSON returns the body that a request sends for a value. It is what encoding/json writes, except that a frame is an
// array of objects, a row is an object, a nil slice is [], and NaN and the infinities are null.
func JSON(ctx context.Context, value any) ([]byte, error) {
	plain, err := plainOf(ctx, reflect.ValueOf(value), 0)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(plain)
	return bytes.TrimSuffix(body.Bytes(), []byte("\n")), err
}

// plainOf returns a value that encoding/json writes in the way that JSON promises.
func plainOf(ctx context.Context, v reflect.Value, depth int) (_ any, err error) {
	if depth > 2*types.MaxNesting { // a pointer or an interface counts as a level
		return nil, fmt.Errorf("the body is nested more than %d deep, or holds itself", types.MaxNesting)
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, nil
	}
	switch value := v.Interface().(type) {
	case *dataflow.Frame:
		return frameJSON(ctx, value)
	case json.Marshaler, encoding.TextMarshaler, []byte:
		return value, nil
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return plainOf(ctx, v.Elem(), depth+1)
	case reflect.Float32, reflect.Float64:
		if x := v.Float(); math.IsNaN(x) || math.IsInf(x, 0) {
			return nil, nil
		}
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = plainOf(ctx, v.Index(i), depth+1)
		}
		return items, err
	case reflect.Map:
		members := reflect.MakeMap(reflect.MapOf(v.Type().Key(), reflect.TypeFor[any]()))
		for entries := v.MapRange(); entries.Next() && err == nil; {
			var member any
			member, err = plainOf(ctx, entries.Value(), depth+1)
			members.SetMapIndex(entries.Key(), reflect.ValueOf(&member).Elem())
		}
		return members.Interface(), err
	case reflect.Struct:
		return plainStruct(ctx, v, depth)
	}
	return v.Interface(), nil
}

// plainStruct lets encoding/json apply the tags, on a struct with the same fields that hold plain values.
func plainStruct(ctx context.Context, v reflect.Value, depth int) (any, error) {
	var fields []reflect.StructField
	var values []reflect.Value
	var hidden []int // the index of the embedded struct that was last taken whole or left out
	for _, field := range reflect.VisibleFields(v.Type()) {
		value, err := v.FieldByIndexErr(field.Index)
		tag, inner := field.Tag.Get("json"), reflect.Indirect(value)
		switch {
		case err != nil, hidden != nil && len(field.Index) > len(hidden) && reflect.DeepEqual(field.Index[:len(hidden)], hidden):
			continue
		case field.Anonymous && tag == "" && (inner.Kind() == reflect.Struct || !inner.IsValid()):
			continue
		}
		if hidden = field.Index; !field.IsExported() || tag == "-" {
			continue
		}
		// An empty value that the tag may omit, or one that it quotes, keeps its own type for encoding/json to judge.
		empty := value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
		if keep := empty && strings.Contains(tag, ",omit") || strings.Contains(tag, ",string"); !keep {
			plain, err := plainOf(ctx, value, depth+1)
			if err != nil {
				return nil, err
			}
			value = reflect.ValueOf(&plain).Elem()
		}
		fields, values = append(fields, reflect.StructField{Name: field.Name, Type: value.Type(), Tag: field.Tag}), append(values, value)
	}
	plain := reflect.New(reflect.StructOf(fields)).Elem()
	for i, value := range values {
		plain.Field(i).Set(value)
	}
	return plain.Interface(), nil
}

func frameJSON(ctx context.Context, frame *dataflow.Frame) (json.RawMessage, error) {
	table, err := frame.Collect(ctx)
	if err != nil {
		return nil, err
	}
	text := []byte("[")
	for _, batch := range table.Batches {
		rows := &vec.Vector{Type: types.Struct(table.Schema...), Len: batch.Len, Children: batch.Flatten(nil).Columns}
		for row := range batch.Len {
			text = append(convert.AppendJSON(text, rows, row), ',')
		}
	}
	return append(bytes.TrimSuffix(text, []byte(",")), ']'), nil
}
