package types

// Common returns the narrowest type that holds the values of both a and b, if there is one.
// Numbers widen from int32 through int64 and decimal to float64, and a date widens to a timestamp.
func Common(a, b Type) (Type, bool) {
	if a.Equal(b) {
		a.Enum = a.Enum && b.Enum
		return a, true
	}
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == KindNull:
		return b, true
	case a.IsNumber() && b.IsNumber():
		return commonNumber(a, b), true
	case a.Kind == KindDate && b.Kind == KindTimestamp:
		return b, true
	case a.Kind == KindTimestamp && b.Kind == KindTimestamp:
		if a.Zone == "" {
			return b, true
		}
		return a, true
	case a.Kind == b.Kind && a.IsNested():
		return commonNested(a, b)
	}
	return Type{}, false
}

func commonNumber(a, b Type) Type {
	switch {
	case a.IsFloat() || b.IsFloat():
		return Float64
	case a.IsInteger() && b.IsInteger():
		return Int64
	}
	a, b = AsDecimal(a), AsDecimal(b)
	scale := int(max(a.Scale, b.Scale))
	whole := int(max(a.Precision-a.Scale, b.Precision-b.Scale))
	return Decimal(min(whole+scale, MaxPrecision), scale)
}

// AsDecimal returns the decimal type that holds every value of an integer type. Other types are unchanged.
func AsDecimal(t Type) Type {
	switch t.Kind {
	case KindInt32:
		return Decimal(10, 0)
	case KindInt64:
		return Decimal(19, 0)
	}
	return t
}

func commonNested(a, b Type) (Type, bool) {
	if len(a.Fields) != len(b.Fields) {
		return Type{}, false
	}
	fields := make([]Field, len(a.Fields))
	for i, f := range a.Fields {
		common, ok := Common(f.Type, b.Fields[i].Type)
		if !ok || f.Name != b.Fields[i].Name {
			return Type{}, false
		}
		fields[i] = Field{Name: f.Name, Type: common}
	}
	return Type{Kind: a.Kind, Fields: fields}, true
}
