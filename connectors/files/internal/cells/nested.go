package cells

import (
	"bytes"
	"encoding/base64"
	"encoding/json"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
)

// parseNested reads a list or a struct that is written as JSON.
func parseNested(t types.Type, text []byte) (any, bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil || decoder.InputOffset() < int64(len(text)) {
		return nil, false
	}
	return storeJSON(t, value)
}

func storeJSON(t types.Type, value any) (stored any, ok bool) {
	switch value := value.(type) {
	case bool:
		return value, t.Kind == types.KindBool
	case json.Number:
		return ParseJSONText(t, []byte(value))
	case string:
		return ParseJSONText(t, []byte(value))
	case []any:
		ok = t.Kind == types.KindList
		for i := 0; ok && i < len(value); i++ {
			value[i], ok = storeJSON(t.Elem(), value[i])
		}
		return value, ok
	case map[string]any:
		fields := make([]any, len(t.Fields))
		ok = t.Kind == types.KindStruct
		for i := 0; ok && i < len(fields); i++ {
			fields[i], ok = storeJSON(t.Fields[i].Type, value[t.Fields[i].Name])
			delete(value, t.Fields[i].Name)
		}
		return fields, ok && len(value) == 0
	}
	return nil, true
}

// ParseJSONText reads the text of a JSON string or number as a stored value. Binaries are base64.
func ParseJSONText(t types.Type, text []byte) (stored any, ok bool) {
	if t.Kind == types.KindBinary {
		data, err := base64.StdEncoding.AppendDecode([]byte{}, text)
		return data, err == nil
	}
	return convert.ParseText(t, text)
}
