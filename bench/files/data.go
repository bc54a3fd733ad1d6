package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/stage"
)

// field is one generated column.
type field struct {
	name, kind string
	value      func(dst []byte, random *rand.Rand) []byte
}

// shape is a kind of file, with the rows that it has at scale 1.
type shape struct {
	name      string
	delimiter byte
	rows      int
	fields    []field
}

func integer(name string, low, high int64) field {
	return field{name, "int64", func(dst []byte, random *rand.Rand) []byte {
		return strconv.AppendInt(dst, low+random.Int64N(high-low), 10)
	}}
}

// number has that many places at most, and is written without trailing zeros.
func number(name string, high int64, scale float64) field {
	return field{name, "float64", func(dst []byte, random *rand.Rand) []byte {
		return convert.AppendFloat(dst, float64(random.Int64N(high))/scale, 64)
	}}
}

func date(name string) field {
	return field{name, "date", func(dst []byte, random *rand.Rand) []byte {
		return convert.AppendDate(dst, 10000+random.Int32N(10000))
	}}
}

// words joins from one to that many of the choices.
func words(name string, most int, choices ...string) field {
	return field{name, "string", func(dst []byte, random *rand.Rand) []byte {
		for n := random.IntN(most); ; n-- {
			if dst = append(dst, choices[random.IntN(len(choices))]...); n == 0 {
				return dst
			}
			dst = append(dst, ' ')
		}
	}}
}

func letters(name string, most int) field {
	return field{name, "string", func(dst []byte, random *rand.Rand) []byte {
		dst = append(dst, 'x')
		for bits, n := random.Uint64(), 2+random.IntN(most-2); n > 0; bits, n = bits/13, n-1 {
			dst = append(dst, 'a'+byte(bits%26))
		}
		return dst
	}}
}

func quoted(f field) field {
	return field{f.name, f.kind, func(dst []byte, random *rand.Rand) []byte {
		return append(f.value(append(dst, '"'), random), '"')
	}}
}

func sometimesNull(f field) field {
	return field{f.name, f.kind, func(dst []byte, random *rand.Rand) []byte {
		if random.IntN(20) == 0 {
			return dst
		}
		return f.value(dst, random)
	}}
}

// cycle returns fields whose types cycle through string, integer, date and number. Each fits ten bytes, but the first.
func cycle(n int) []field {
	fields := make([]field, n)
	for i := range fields {
		name := fmt.Sprint("f", i+1)
		fields[i] = []field{letters(name, 10), integer(name, -1e5, 1e7), date(name), number(name, 1e7, 100)}[i%4]
	}
	fields[0] = letters("f1", 18)
	return fields
}

var (
	towns  = strings.Fields("Cork Dublin Galway Limerick Sligo Waterford Tralee Ennis Athlone Drogheda")
	prose  = strings.Fields("the order was late early and a box of parts came with no note from our supplier yesterday")
	abroad = strings.Fields("Zürich Kraków São-Paulo Αθήνα Москва 東京 서울 القاهرة naïve ข้าว Đà-Nẵng 北京市 résumé 🙂")

	narrow = shape{"narrow", ' ', 8_000_000, []field{integer("meter", 1000, 7840), integer("code", 19501, 73048), number("kwh", 4000, 1000)}}
	mixed  = shape{"mixed", ',', 1_500_000, []field{
		integer("id", 0, 1e9), sometimesNull(integer("units", 0, 500)), number("price", 1e6, 100), date("day"),
		words("town", 1, towns...), letters("customer", 14), sometimesNull(words("note", 5, prose...)),
		{"ratio", "float64", func(dst []byte, random *rand.Rand) []byte { return convert.AppendFloat(dst, random.Float64(), 64) }},
	}}
	textShapes = []shape{
		narrow,
		{"wide", ',', 80_000, cycle(152)},
		{"quoted", ',', 1_200_000, []field{
			quoted(integer("id", 0, 1e9)), quoted(words("town", 1, towns...)), quoted(letters("customer", 14)),
			quoted(words("note", 14, append([]string{"however,", `""urgent""`, "line\nbreak"}, prose...)...)), quoted(number("price", 1e6, 100)),
		}},
		{"non-ASCII", ',', 1_200_000, []field{integer("id", 0, 1e9), words("town", 1, abroad...), words("note", 12, abroad...), number("price", 1e6, 100)}},
		mixed,
	}
)

// columns lists the fields as the option Columns takes them, with the widths of the fixed-width workload if asked.
func (s shape) columns(withWidths bool) string {
	parts := make([]string, len(s.fields))
	for i, f := range s.fields {
		if parts[i] = f.name + " " + f.kind; withWidths {
			parts[i] += fmt.Sprint(" ", widthOf(i))
		}
	}
	return strings.Join(parts, ", ")
}

func widthOf(column int) int {
	if column == 0 {
		return 18
	}
	return 10
}

// generate writes a header and the rows, unless the file is there from an earlier run. No delimiter means fixed widths.
func (s shape) generate(path string, rows int) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return stage.Write(path, func(w io.Writer) error {
		out, random := bufio.NewWriterSize(w, 1<<20), rand.New(rand.NewPCG(1, uint64(len(s.fields))))
		var line, value []byte
		for row := -1; row < rows; row++ {
			line = line[:0]
			for i, f := range s.fields {
				if value = append(value[:0], f.name...); row >= 0 {
					value = f.value(value[:0], random)
				}
				switch pad := "                  "[:max(0, widthOf(i)-len(value))]; {
				case s.delimiter != 0 && i > 0:
					line = append(append(line, s.delimiter), value...)
				case s.delimiter != 0:
					line = append(line, value...)
				case f.kind == "string":
					line = append(append(line, value...), pad...)
				default:
					line = append(append(line, pad...), value...)
				}
			}
			if _, err := out.Write(append(line, '\n')); err != nil {
				return err
			}
		}
		return out.Flush()
	})
}
