package fn

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	register(Conversion,
		&function{
			name: "to_json", params: "x any", doc: "A value as JSON text.", example: "to_json({'a': [1, null]})", result: `{"a":[1,null]}`, returns: types.String, cost: 60,
			run: func(j *job, args []*vec.Vector) *vec.Vector {
				return j.writeText(func(dst []byte, i int) []byte { return convert.AppendJSON(dst, args[0], i) })
			},
		},
		&function{
			name: "json_get", aliases: "json_extract_string", params: "json string, path string", example: `json_get('{"a": [1, "x"]}', '$.a[1]')`, result: "x",
			doc:     `The value at a path such as $.a[0]."b c" or a.b, as text; null if it is absent or null. Positions count from 0, or from the end if negative.`,
			returns: types.String, fallible: true, bind: bindJSONGet, cost: 200,
			resolve: func(call *plan.Call) (plan.Expr, error) {
				path, _ := literalOf[string](call.Args[1])
				_, err := compileJSONPath(path)
				return call, err
			},
		},
		&function{
			name: "json_valid", params: "json string", doc: "Whether the text is JSON.", example: "json_valid('{')", result: "false", returns: types.Bool, cost: 100,
			run: testing(func(out []bool, v *vec.Vector) {
				each(out, v.Spans(), func(s vec.Span) bool { return json.Valid(v.At(s)) })
			}),
		},
	)
}

// jsonStep is a key of an object, or a position in an array.
type jsonStep struct {
	key      string
	position int
	inArray  bool
}

var jsonStepSyntax = regexp.MustCompile(`^(?:\."([^"]*)"|\.([^.\["*]+)|\[(?:#?(-\d{1,9})|(\d{1,9}))\])`)

func compileJSONPath(path string) (steps []jsonStep, err error) {
	rest, rooted := strings.CutPrefix(path, "$")
	if !rooted && rest != "" && rest[0] != '[' {
		rest = "." + rest
	}
	for rest != "" {
		found := jsonStepSyntax.FindStringSubmatch(rest)
		if found == nil || strings.HasPrefix(path, "/") {
			return nil, fmt.Errorf("the path %.60q is not written like $.a[0].b", path)
		}
		position, err := strconv.Atoi(found[3] + found[4])
		steps, rest = append(steps, jsonStep{key: found[1] + found[2], position: position, inArray: err == nil}), rest[len(found[0]):]
	}
	return steps, nil
}

func bindJSONGet(*binding) kernel {
	paths := compiled[[]jsonStep]{compile: compileJSONPath}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		return j.writeText(func(dst []byte, i int) []byte {
			steps, _ := paths.at(j, args[1], i)
			value := bytes.TrimSpace(textAt(args[0], i))
			if !json.Valid(value) {
				j.fail(i, "not valid JSON")
				return dst
			}
			for _, step := range steps {
				value = step.follow(value)
			}
			if value == nil || value[0] == 'n' {
				j.setNull(i)
				return dst
			}
			return append(dst, unquoteJSON(value)...)
		})
	}
}

// unquoteJSON returns the content of a valid string, and any other value as it is.
func unquoteJSON(value []byte) []byte {
	if value[0] != '"' {
		return value
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		return value
	}
	return []byte(text)
}

// follow returns the member of a valid value, or nil.
func (s jsonStep) follow(value []byte) []byte {
	if value == nil || s.inArray && value[0] != '[' || !s.inArray && value[0] != '{' {
		return nil
	}
	var items [][]byte
	for item, rest := cutJSON(value[1:]); item != nil; item, rest = cutJSON(rest) {
		switch {
		case !s.inArray:
			key := item
			if item, rest = cutJSON(rest); string(unquoteJSON(key)) == s.key {
				return item
			}
		case s.position == 0:
			return item
		case s.position > 0:
			s.position--
		default:
			items = append(items, item)
		}
	}
	if s.position < 0 && -s.position <= len(items) {
		return items[len(items)+s.position]
	}
	return nil
}

// cutJSON returns the next key or value within a valid object or array, or nil at its end.
func cutJSON(text []byte) (value, rest []byte) {
	text = bytes.TrimLeft(text, " \t\r\n,:")
	for at, depth := 0, 0; ; at++ {
		switch c := text[at]; {
		case c == '"':
			for at++; text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && (c <= ' ' || c == ',' || c == ':' || c == '}' || c == ']'):
			if at == 0 {
				return nil, nil
			}
			return text[:at], text[at:]
		}
	}
}
