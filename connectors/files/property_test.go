package files_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	plainColumns = `b bool, i int32, n int64, r float32, f float64, d decimal(9,2), wide decimal(38,10), s string, e enum, ` +
		`blob binary, day date, clock time, "at" timestamp, zoned timestamp('Europe/Dublin')`
	nestedColumns = `items list(int64), "odd, ""name""" struct(a string, b list(list(date))), people list(struct(name string, age int32))`
)

var awkwardTexts = []string{
	"", " ", "a", "x y", ",", ";", "\t", `"`, `""`, "'", "\n", "\r\n", "\r", "NA", "NULL", `\N`, `\`, "-", "007", "1.5", "é", "東京", "#",
	"Source: us", "=1+1", "\ufeff", "a longer text that takes more than thirty-two bytes",
}

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func randomValue(random *rand.Rand, t types.Type, finite bool) any {
	if random.IntN(6) == 0 || t.Kind == types.KindNull {
		return nil
	}
	anyInt := int64(random.Uint64()) >> random.IntN(64)
	anyFloat := pick(random, float64(anyInt%100000)/100, random.NormFloat64()*math.Pow(10, float64(random.IntN(60)-30)), math.Copysign(0, -1))
	if !finite && random.IntN(20) == 0 {
		anyFloat = pick(random, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 5e-324)
	}
	var items []any
	switch t.Kind {
	case types.KindBool:
		return anyInt%2 == 0
	case types.KindInt32:
		return int32(anyInt)
	case types.KindInt64:
		return anyInt
	case types.KindFloat32:
		return float32(anyFloat)
	case types.KindFloat64:
		return anyFloat
	case types.KindDecimal:
		if t.Precision < 10 {
			return convert.Widen(anyInt % 1e9)
		}
		return convert.Mul64(anyInt, random.Int64())
	case types.KindString:
		return pick(random, awkwardTexts...) + pick(random, "", "", pick(random, awkwardTexts...))
	case types.KindBinary:
		return []byte(pick(random, awkwardTexts...) + pick(random, "", "\x00\xff"))
	case types.KindDate:
		return int32(anyInt % 100000)
	case types.KindTime:
		return random.Int64N(types.MicrosPerDay)
	case types.KindTimestamp:
		return anyInt%1e15/1e6*1e6 + pick(random, 0, anyInt%1e6)
	case types.KindInterval:
		return types.Duration{Months: int32(anyInt % 30), Days: random.Int32N(60) - 30, Micros: anyInt % 1e12}
	case types.KindList:
		items = []any{}
		for range random.IntN(4) {
			items = append(items, randomValue(random, t.Elem(), true))
		}
	default:
		for _, field := range t.Fields {
			items = append(items, randomValue(random, field.Type, true))
		}
	}
	return items
}

func randomRows(t testing.TB, seed uint64, n int, columns string, finite bool) *vec.Table {
	random := rand.New(rand.NewPCG(seed, 7))
	schema, rows := tableOf(t, columns).Schema, make([][]any, n)
	for i := range rows {
		for _, field := range schema {
			rows[i] = append(rows[i], randomValue(random, field.Type, finite))
		}
	}
	return tableOf(t, columns, rows...)
}

func randomTable(t testing.TB, seed uint64, n int, columns string) *vec.Table {
	return randomRows(t, seed, n, columns, false)
}

func TestWriteThenReadIsTheIdentity(t *testing.T) {
	every := tableOf(t, plainColumns+", gap interval, gaps list(interval), nothing null, "+nestedColumns).Schema
	for _, name := range []string{"t.csv", "t.tsv.gz", "t.csv.zst", "t.psv.bz2", "t.json", "t.jsonl", "t.parquet", "t.arrow", "t.arrows"} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			path, saved := filepath.Join(folder, name), filepath.Join(folder, "schema.json")
			for seed := range uint64(80) {
				random := rand.New(rand.NewPCG(seed, 1))
				schema, rows := append(types.Schema{}, every...), pick(random, 0, 1, 2, 3, 10, 100)
				random.Shuffle(len(schema), func(i, j int) { schema[i], schema[j] = schema[j], schema[i] })
				if seed == 0 {
					rows = 6000
				} else {
					schema = schema[:pick(random, 1, 2, 3, len(schema))]
				}
				// JSON has no NaN.
				table := randomRows(t, seed, rows, schema.String(), strings.Contains(name, "json"))
				write(t, path, dataflow.FromTable(table))
				var options []files.Option
				if !strings.Contains(name, "parquet") && !strings.Contains(name, "arrow") {
					if err := files.SaveSchema(ctx, saved, schema); err != nil {
						t.Fatal(err)
					}
					loaded, err := files.LoadSchema(ctx, saved)
					if err != nil {
						t.Fatal(err)
					}
					options = opts(files.Schema(loaded))
				}
				if expect(t, outcome(ctx, files.Read(ctx, path, options...)), spell(table)); t.Failed() {
					t.Fatalf("with the seed %d and %s", seed, schema)
				}
			}
		})
	}
}

func TestFixedWidthAndWorkbooksRoundTrip(t *testing.T) {
	schema := tableOf(t, strings.Replace(plainColumns, "s string, e enum, blob binary, ", "", 1)).Schema
	table, folder := randomTable(t, 3, 500, schema.String()), t.TempDir()
	widths := files.Columns(strings.ReplaceAll(schema.String(), ", ", " 45, ") + " 45")
	expect(t, outcome(ctx, files.Read(ctx, write(t, folder+"/t.txt", dataflow.FromTable(table), widths), widths)), spell(table))
	write(t, folder+"/t.xlsx", dataflow.FromTable(table))
	// A cell has only one zero.
	positive := strings.NewReplacer("|-0.0|-0.0|", "|0.0|0.0|", "|-0.0|", "|0.0|").Replace
	expect(t, positive(outcome(ctx, files.Read(ctx, folder+"/t.xlsx", files.Schema(schema)))), positive(spell(table)))
}

func TestAnyBlockSizeAgreesWithTheStandardLibrary(t *testing.T) {
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 2))
		var text bytes.Buffer
		out := csv.NewWriter(&text)
		want := "a string, b string, c string"
		for range 2000 {
			record := make([]string, 3)
			for i := range record {
				record[i] = "x" + pick(random, awkwardTexts...) + strings.Repeat("y\n", pick(random, 0, 0, 0, 1, random.IntN(2)*random.IntN(99))) + "z"
			}
			if err := out.Write(record); err != nil {
				t.Fatal(err)
			}
			want += "\n" + strings.Join(record, "|")
		}
		out.Flush()
		path := put(t, t.TempDir(), "t.csv", "a,b,c\n"+text.String())
		for _, size := range []int{17 + random.IntN(100), 1 + random.IntN(9000), 1 << 20} {
			expect(t, outcome(withWorkers(1+random.IntN(4)), files.CSV(ctx, path, files.BlockBytes(size))), want)
		}
	}
}

// checkBlocks reads text serially in one block, and in parallel in small ones.
func checkBlocks(t *testing.T, text []byte, size int, options ...files.Option) {
	read := func(workers, size int) string {
		frame := files.ReadBytes(ctx, "t", [][]byte{text}, append(options, files.BlockBytes(size))...)
		return outcome(withWorkers(workers), frame)
	}
	serial, parallel := read(1, 1<<20), read(3, size)
	if strings.Contains(serial+parallel, "runtime error") {
		t.Fatalf("%s\n%s", serial, parallel)
	}
	// Of several faults, any may be met first.
	if !strings.HasPrefix(serial, "error: ") || !strings.HasPrefix(parallel, "error: ") {
		expect(t, parallel, serial)
	}
}

func TestAnyBlockSizeAgreesOnMalformedText(t *testing.T) {
	pieces := []string{",", "\n", "\r\n", `"`, `""`, " ", "x", "1", ",,\n", "\r", "NA"}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 3))
		text := "a,b,c\n" + lines(2500, func(i int) string {
			line := fmt.Sprintf(pick(random, "%d,x,y", `%d,"p,""q""",`, "%d,\"two\nlines\",\"z\"\r"), i)
			if at := random.IntN(len(line)); random.IntN(int(seed%4*200+5)) == 0 {
				line = line[:at] + pick(random, pieces...) + line[at:]
			}
			return line
		})
		checkBlocks(t, []byte(text), 20+random.IntN(3000), files.Format("csv"), files.BadRows("null"))
	}
}

// stretched repeats the middle of an input, so that it spans several blocks.
func stretched(text []byte, times uint8) []byte {
	head, tail := len(text)/4, len(text)-len(text)/8
	return bytes.Join([][]byte{text[:head], bytes.Repeat(text[head:tail], 1+int(times)*min(1, 200/(len(text)+1))), text[tail:]}, nil)
}

func FuzzDelimited(f *testing.F) {
	f.Add([]byte("Title\n\na,b,c\n1,\"x\n\"\"y\",2024-01-31\n2.5,NA,\n,,\nSource: us\n"), uint8(200), uint8(9))
	f.Add([]byte("a; b\r\n1.234,5; '13/02/2024 5:30'\r\n-; \"\\\"\"\r\n"), uint8(0), uint8(2))
	f.Add([]byte("1392 19503 0.14\n1392 19504  -1e5\n"), uint8(255), uint8(64))
	f.Fuzz(func(t *testing.T, text []byte, times, size uint8) {
		checkBlocks(t, stretched(text, times), 50+int(size), files.Format("csv"), files.BadRows(pick(rand.New(rand.NewPCG(0, uint64(size))), "fail", "null", "skip")))
	})
}

func FuzzFixed(f *testing.F) {
	f.Add([]byte("id name             x  \r\n  7Zoë             1.5\r\n"), uint8(9), uint8(3))
	f.Fuzz(func(t *testing.T, text []byte, times, size uint8) {
		checkBlocks(t, stretched(text, times), 5+int(size), files.Columns("id int 3, name string 17, x double 3"), files.BadRows("null"))
	})
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"r": [{"a": 1, "b": {"c": "\u00e9", "d": [1.5e3, null, {"e": true}]}}, {"a": "2024-01-31"}]}`), uint8(0), uint8(1))
	f.Add([]byte("{\"a\": [[], {}]}\n{\"a\": NaN}\n"), uint8(5), uint8(2))
	f.Fuzz(func(t *testing.T, text []byte, times, size uint8) {
		format := [][]files.Option{{files.Format("json")}, {files.Format("json"), files.Records("r")}, {files.Format("jsonl")}}[size%3]
		checkBlocks(t, stretched(text, times), 5+int(size), format...)
	})
}

func FuzzColumns(f *testing.F) {
	f.Add(`id int 3, "a ""b" decimal(4,1) 4, day date 8 '%d%m%Y'`)
	f.Fuzz(func(t *testing.T, columns string) {
		frame := files.ReadBytes(ctx, "t", [][]byte{[]byte("  7 1.531012024\n")}, files.Columns(columns))
		if got := outcome(ctx, frame); strings.Contains(got, "runtime error") {
			t.Fatal(got)
		}
	})
}
