package convert

import (
	"database/sql/driver"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// ToGo returns a stored value as Go code would have it. A date or a timestamp is a time.Time, in its zone or else in
// UTC; a time is a time.Duration since midnight; a decimal is a Decimal; a list is an []any and a struct a
// map[string]any. Other values, and nil, stay as they are.
func ToGo(t types.Type, stored any) any {
	if stored == nil {
		return nil
	}
	switch t.Kind {
	case types.KindDecimal:
		return Decimal{Digits: stored.(types.Int128), Scale: int(t.Scale)}
	case types.KindDate:
		return time.Unix(int64(stored.(int32))*86400, 0).UTC()
	case types.KindTime:
		return time.Duration(stored.(int64)) * time.Microsecond
	case types.KindTimestamp:
		return time.UnixMicro(stored.(int64)).In(ZoneOf(t).Location())
	case types.KindList:
		items := make([]any, len(stored.([]any)))
		for i, item := range stored.([]any) {
			items[i] = ToGo(t.Elem(), item)
		}
		return items
	case types.KindStruct:
		fields := make(map[string]any, len(t.Fields))
		for i, field := range t.Fields {
			fields[field.Name] = ToGo(field.Type, stored.([]any)[i])
		}
		return fields
	}
	return stored
}

// FromGo returns the type and the stored form of a Go value. It follows TypeOf, and looks inside interfaces.
// A time.Time in UTC is a timestamp without a zone, and any other is a zoned instant. A map[string]any is a struct.
func FromGo(value any) (types.Type, any, error) {
	t, err := typeOfValue(reflect.ValueOf(value), 0)
	if err != nil {
		return t, nil, err
	}
	stored, err := Store(t, value)
	return t, stored, err
}

// unwrap follows pointers, interfaces and database/sql's Valuers. Null is the zero Value.
func unwrap(v reflect.Value) (reflect.Value, error) {
	for range types.MaxNesting {
		if !v.IsValid() {
			return v, nil
		}
		indirect := v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface
		if indirect {
			v = v.Elem()
			continue
		}
		valuer, ok := v.Interface().(driver.Valuer)
		if !ok {
			return v, nil
		}
		value, err := valuer.Value()
		return reflect.ValueOf(value), err
	}
	return v, errTooDeep
}

func typeOfValue(v reflect.Value, depth int) (types.Type, error) {
	v, err := unwrap(v)
	switch {
	case err != nil || !v.IsValid():
		return types.Null, err
	case depth > types.MaxNesting:
		return types.Null, errTooDeep
	}
	switch x := v.Interface().(type) {
	case time.Time:
		return typeOfTime(x), nil
	case Decimal:
		if x.Scale < 0 || x.Scale > types.MaxPrecision {
			return types.Null, fmt.Errorf("a decimal has 0 to %d places, not %d", types.MaxPrecision, x.Scale)
		}
		return x.Type(), nil
	}
	t, err := TypeOf(v.Type())
	switch {
	case err == nil:
		return t, nil
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		return typeOfItems(v, depth)
	}
	names, values, ok := membersOf(v)
	if !ok || len(names) == 0 {
		return t, err
	}
	fields := make([]types.Field, len(names))
	for i, name := range names {
		fields[i].Name = name
		if fields[i].Type, err = typeOfValue(values[i], depth+1); err != nil {
			return t, fieldError(name, err)
		}
	}
	return types.Struct(fields...), nil
}

func typeOfTime(moment time.Time) types.Type {
	name := moment.Location().String()
	if name == "UTC" {
		return types.Timestamp
	}
	if _, err := types.Location(name); err != nil {
		name = types.DefaultZone()
	}
	return types.Zoned(name)
}

func typeOfItems(list reflect.Value, depth int) (types.Type, error) {
	elem := types.Null
	for i := range list.Len() {
		t, err := typeOfValue(list.Index(i), depth+1)
		if err != nil {
			return t, err
		}
		common, ok := types.Common(elem, t)
		if !ok {
			return t, fmt.Errorf("a list cannot hold both %s and %s", elem, t)
		}
		elem = common
	}
	return types.List(elem), nil
}

// membersOf returns the fields of a struct, or the entries of a map with string keys in the order of the keys.
func membersOf(v reflect.Value) (names []string, values []reflect.Value, ok bool) {
	switch {
	case v.Kind() == reflect.Struct:
		for _, field := range StructFields(v.Type()) {
			value, _ := v.FieldByIndexErr(field.Index) // a nil embedded pointer leaves null
			names, values = append(names, field.Name), append(values, value)
		}
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		for _, key := range sortedKeys(v) {
			names, values = append(names, key.String()), append(values, v.MapIndex(key))
		}
	default:
		return nil, nil, false
	}
	return names, values, true
}

func sortedKeys(m reflect.Value) []reflect.Value {
	keys := m.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int {
		if a.CanInt() {
			return Compare128(Widen(a.Int()), Widen(b.Int()))
		}
		return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
	})
	return keys
}

// Store returns a Go value in the stored form of t, and fails where that would change it; only nanoseconds are cut,
// and a fraction may round to the nearest float. Text is read as t is written. A time.Time gives its instant to
// a timestamp (as UTC, where t has no zone), and its own calendar and clock to a date or a time.
func Store(t types.Type, value any) (stored any, err error) { return store(t, reflect.ValueOf(value)) }

func store(t types.Type, v reflect.Value) (any, error) {
	v, err := unwrap(v)
	if err != nil || !v.IsValid() {
		return nil, err
	}
	if t.IsNested() {
		return storeNested(t, v)
	}
	stored, ok := storeScalar(t, v)
	if !ok {
		return nil, misfit(t, v)
	}
	return stored, nil
}

func misfit(t types.Type, v reflect.Value) error {
	switch v.Kind() {
	case reflect.Slice, reflect.Map, reflect.Array:
		return fmt.Errorf("a Go %s of length %d cannot be stored as %s", v.Type(), v.Len(), t)
	}
	return fmt.Errorf("the Go %s %.60q cannot be stored as %s", v.Type(), fmt.Sprint(v), t)
}

func storeScalar(t types.Type, v reflect.Value) (any, bool) {
	switch x := v.Interface().(type) {
	case time.Time:
		return storeTime(t, x)
	case time.Duration:
		if t.Kind == types.KindTime {
			return x.Microseconds(), x >= 0 && x < 24*time.Hour
		}
		return types.Duration{Micros: x.Microseconds()}, t.Kind == types.KindInterval
	case types.Duration:
		return x, t.Kind == types.KindInterval
	case Decimal:
		return storeExact(t, x)
	case big.Int:
		if digits, ok := FromBig(&x); ok {
			return storeExact(t, Decimal{Digits: digits})
		}
	}
	switch {
	case v.Kind() == reflect.Bool:
		return v.Bool(), t.Kind == types.KindBool
	case v.CanInt():
		return storeExact(t, Decimal{Digits: Widen(v.Int())})
	case v.CanUint():
		return storeExact(t, Decimal{Digits: types.Int128{Lo: v.Uint()}})
	case v.CanFloat():
		return storeFloat(t, v.Float(), v.Type().Bits())
	case v.Kind() == reflect.String:
		return storeBytes(t, []byte(v.String()))
	case (v.Kind() == reflect.Slice || v.Kind() == reflect.Array) && v.Type().Elem().Kind() == reflect.Uint8:
		if v.Kind() == reflect.Slice {
			return storeBytes(t, append([]byte{}, v.Bytes()...))
		}
		content := make([]byte, v.Len())
		for i := range content {
			content[i] = byte(v.Index(i).Uint())
		}
		return storeBytes(t, content)
	}
	return nil, false
}

func storeBytes(t types.Type, content []byte) (any, bool) {
	switch {
	case len(content) > vec.MaxValueLen:
		return nil, false
	case t.Kind == types.KindBinary:
		return content, true
	}
	return ParseText(t, content)
}

func storeTime(t types.Type, moment time.Time) (any, bool) {
	if year := moment.Year(); year < MinYear || year > MaxYear {
		return nil, false
	}
	_, offset := moment.Zone()
	days, clock := SplitTimestamp(moment.UnixMicro() + int64(offset)*types.MicrosPerSecond)
	switch t.Kind {
	case types.KindDate:
		return days, clock == 0
	case types.KindTime:
		return clock, true
	}
	return moment.UnixMicro(), t.Kind == types.KindTimestamp
}

func storeExact(t types.Type, number Decimal) (any, bool) {
	if t.IsFloat() {
		nearest := number.Float64()
		if t.Kind == types.KindFloat32 {
			nearest = float64(float32(nearest))
		}
		if number.Scale == 0 && !FitsDecimal(number.Digits, 7) {
			if exact, _ := big.NewFloat(nearest).Int(nil); exact.Cmp(ToBig(number.Digits)) != 0 {
				return nil, false
			}
		}
		return storeFloat(t, nearest, 64)
	}
	digits, ok := Rescale(number.Digits, number.Scale, int(t.Scale))
	if back, _ := Rescale(digits, int(t.Scale), number.Scale); !ok || back != number.Digits {
		return nil, false
	}
	small, ok := Narrow(digits)
	switch t.Kind {
	case types.KindInt32:
		return int32(small), ok && int64(int32(small)) == small
	case types.KindInt64:
		return small, ok
	}
	return digits, t.Kind == types.KindDecimal && FitsDecimal(digits, int(t.Precision))
}

func storeFloat(t types.Type, value float64, bits int) (any, bool) {
	switch {
	case t.Kind == types.KindFloat64:
		return value, true
	case t.Kind == types.KindFloat32:
		narrow := float32(value)
		return narrow, narrow-narrow == 0 || value-value != 0 // a finite value stays finite
	case value >= -1<<63 && value < 1<<63 && float64(int64(value)) == value:
		return storeExact(t, Decimal{Digits: Widen(int64(value))})
	}
	if number, ok := ParseAnyDecimal(AppendFloat(nil, value, bits)); ok {
		return storeExact(t, number)
	}
	return nil, false
}

func storeNested(t types.Type, v reflect.Value) (any, error) {
	if t.Kind == types.KindList {
		return storeList(t, v)
	}
	names, values, ok := membersOf(v)
	if v.Kind() == reflect.Slice && v.Len() == len(t.Fields) {
		names, ok = types.Schema(t.Fields).Names(), true
		for i := range names {
			values = append(values, v.Index(i))
		}
	}
	if !ok {
		return nil, misfit(t, v)
	}
	fields := make([]any, len(t.Fields))
	for i, name := range names {
		at, err := types.Find("field", name, types.Schema(t.Fields).Names())
		if err != nil {
			return nil, err
		}
		if fields[at], err = store(t.Fields[at].Type, values[i]); err != nil {
			return nil, fieldError(name, err)
		}
	}
	return fields, nil
}

func storeList(t types.Type, v reflect.Value) (any, error) {
	if v.Kind() == reflect.Map {
		var entries [][]any
		for _, key := range sortedKeys(v) {
			entries = append(entries, []any{key.Interface(), v.MapIndex(key).Interface()})
		}
		v = reflect.ValueOf(entries)
	}
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array || v.Len() > vec.MaxValueLen {
		return nil, misfit(t, v)
	}
	items := make([]any, v.Len())
	for i := range items {
		var err error
		if items[i], err = store(t.Elem(), v.Index(i)); err != nil {
			return nil, err
		}
	}
	return items, nil
}
