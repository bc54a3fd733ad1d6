// Package arrowconv converts between the engine's vectors and Apache Arrow's arrays, sharing memory where it can.
package arrowconv

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dataflow/types"
)

// enumKey marks, in a field's metadata, a string column that is an enum.
const enumKey = "rowmill.enum"

// ArrowSchema returns the Arrow schema of a table. An enum is written as plain strings, with a mark that Schema reads.
func ArrowSchema(schema types.Schema) *arrow.Schema { return arrow.NewSchema(arrowFields(schema), nil) }

func arrowFields(schema types.Schema) []arrow.Field {
	fields := make([]arrow.Field, len(schema))
	for i, field := range schema {
		fields[i] = arrow.Field{Name: field.Name, Type: ArrowType(field.Type), Nullable: true}
		if field.Type.Enum {
			fields[i].Metadata = arrow.MetadataFrom(map[string]string{enumKey: "true"})
		}
	}
	return fields
}

var plainTypes = map[types.Kind]arrow.DataType{
	types.KindNull: arrow.Null, types.KindBool: arrow.FixedWidthTypes.Boolean,
	types.KindInt32: arrow.PrimitiveTypes.Int32, types.KindInt64: arrow.PrimitiveTypes.Int64,
	types.KindFloat32: arrow.PrimitiveTypes.Float32, types.KindFloat64: arrow.PrimitiveTypes.Float64,
	types.KindString: arrow.BinaryTypes.String, types.KindBinary: arrow.BinaryTypes.Binary,
	types.KindDate: arrow.FixedWidthTypes.Date32, types.KindTime: arrow.FixedWidthTypes.Time64us,
	types.KindInterval: arrow.FixedWidthTypes.MonthDayNanoInterval,
}

// ArrowType returns the Arrow type that holds a type's values.
func ArrowType(t types.Type) arrow.DataType {
	switch t.Kind {
	case types.KindDecimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.KindTimestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: t.Zone}
	case types.KindList:
		return arrow.ListOfField(arrowFields(t.Fields)[0])
	case types.KindStruct:
		return arrow.StructOf(arrowFields(t.Fields)...)
	}
	return plainTypes[t.Kind]
}

// Schema returns the columns that an Arrow schema's are read as.
func Schema(schema *arrow.Schema) (types.Schema, error) { return fieldsOf(schema.Fields(), 0) }

func fieldsOf(fields []arrow.Field, depth int) (types.Schema, error) {
	schema := make(types.Schema, len(fields))
	taken := types.Names{}
	for i, field := range fields {
		t, err := typeOf(field.Type, depth)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		t.Enum = t.Enum || t.Kind == types.KindString && field.Metadata.FindKey(enumKey) >= 0
		schema[i] = types.Field{Name: taken.Claim(field.Name), Type: t}
	}
	return schema, nil
}

var readAs = map[arrow.Type]types.Type{
	arrow.NULL: types.Null, arrow.BOOL: types.Bool,
	arrow.INT8: types.Int32, arrow.UINT8: types.Int32, arrow.INT16: types.Int32, arrow.UINT16: types.Int32,
	arrow.INT32: types.Int32, arrow.UINT32: types.Int64, arrow.INT64: types.Int64, arrow.UINT64: types.Decimal(20, 0),
	arrow.FLOAT16: types.Float32, arrow.FLOAT32: types.Float32, arrow.FLOAT64: types.Float64,
	arrow.STRING: types.String, arrow.LARGE_STRING: types.String, arrow.STRING_VIEW: types.String,
	arrow.BINARY: types.Binary, arrow.LARGE_BINARY: types.Binary, arrow.BINARY_VIEW: types.Binary,
	arrow.FIXED_SIZE_BINARY: types.Binary,
	arrow.DATE32:            types.Date, arrow.DATE64: types.Date, arrow.TIME32: types.Time, arrow.TIME64: types.Time,
	arrow.DURATION: types.Interval, arrow.INTERVAL_MONTHS: types.Interval, arrow.INTERVAL_DAY_TIME: types.Interval,
	arrow.INTERVAL_MONTH_DAY_NANO: types.Interval,
}

func typeOf(from arrow.DataType, depth int) (types.Type, error) {
	if depth > types.MaxNesting {
		return types.Null, fmt.Errorf("it is nested deeper than the limit of %d", types.MaxNesting)
	}
	switch from := from.(type) {
	case arrow.ExtensionType:
		return typeOf(from.StorageType(), depth)
	case *arrow.DictionaryType:
		t, err := typeOf(from.ValueType, depth)
		t.Enum = t.Kind == types.KindString
		return t, err
	case *arrow.TimestampType:
		if _, err := types.Location(from.TimeZone); err != nil && from.TimeZone != "" {
			return types.Zoned("UTC"), nil // a fixed offset, which only says how the instants were shown
		}
		return types.Zoned(from.TimeZone), nil
	case arrow.DecimalType:
		if p, s := int(from.GetPrecision()), int(from.GetScale()); p >= 1 && p <= types.MaxPrecision && s >= 0 && s <= p {
			return types.Decimal(p, s), nil
		}
	case arrow.ListLikeType:
		fields, err := fieldsOf([]arrow.Field{from.ElemField()}, depth+1)
		if err != nil {
			return types.Null, err
		}
		return types.List(fields[0].Type), nil
	case *arrow.StructType:
		fields, err := fieldsOf(from.Fields(), depth+1)
		return types.Struct(fields...), err
	}
	if t, ok := readAs[from.ID()]; ok {
		return t, nil
	}
	return types.Null, fmt.Errorf("no type here holds Arrow's %s", from)
}
