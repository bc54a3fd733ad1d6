package files_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/files"
)

type textCase struct {
	name, text, want string
	options          []files.Option
}

func opts(options ...files.Option) []files.Option { return options }

func runCases(t *testing.T, file string, cases []textCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			expect(t, outcome(ctx, files.Read(ctx, put(t, t.TempDir(), file, c.text), c.options...)), c.want)
		})
	}
}

const plainTable = "name string, n int64, x float64\nAnn|1|1.5\nBob|2|2.25"

func TestLayoutsOfOneTable(t *testing.T) {
	var cases []textCase
	for name, text := range map[string]string{
		"commas":              "name,n,x\nAnn,1,1.5\nBob,2,2.25\n",
		"no last line end":    "name,n,x\nAnn,1,1.5\nBob,2,2.25",
		"CRLF":                "name,n,x\r\nAnn,1,1.5\r\nBob,2,2.25\r\n",
		"doubled CR":          "name,n,x\r\r\nAnn,1,1.5\r\r\nBob,2,2.25\r\r\n",
		"CR":                  "name,n,x\rAnn,1,1.5\rBob,2,2.25\r",
		"byte-order mark":     "\ufeffname,n,x\nAnn,1,1.5\nBob,2,2.25\n",
		"decimal commas":      "name;n;x\nAnn;1;1,5\nBob;2;2,25\n",
		"quoted commas":       "name,n,x\nAnn,1,\"1,5\"\nBob,2,\"2,25\"\n",
		"Excel's sep line":    "sep=;\nname;n;x\nAnn;1;1,5\nBob;2;2,25\n",
		"tabs":                "name\tn\tx\nAnn\t1\t1.5\nBob\t2\t2.25\n",
		"bars":                "name|n|x\nAnn|1|1.5\nBob|2|2.25\n",
		"spaces":              "name n x\nAnn 1 1.5\nBob 2 2.25\n",
		"aligned":             "name   n     x\nAnn    1   1.5 \nBob    2  2.25\n",
		"spaced":              "name, n, x\n\"Ann\", 1, 1.5\nBob,\"2\", \"2.25\"\n",
		"all quoted":          "\"name\",\"n\",\"x\"\n\"Ann\",\"1\",\"1.5\"\n\"Bob\",\"2\",\"2.25\"\n",
		"apostrophes":         "'name','n','x'\n'Ann',1,1.5\n'Bob',2,2.25\n",
		"title":               "Sales\nname,n,x\nAnn,1,1.5\nBob,2,2.25\n",
		"padded titles":       "Sales report,,\nMade on a Monday,,\n,,\nname,n,x\nAnn,1,1.5\nBob,2,2.25\n",
		"title with a comma":  "Sales, 2024\n\nname,n,x\nAnn,1,1.5\nBob,2,2.25\n",
		"comments":            "# made by a, b, c\n# version 2\nname,n,x\nAnn,1,1.5\nBob,2,2.25\n",
		"empty rows":          "\nname,n,x\n\nAnn,1,1.5\n,,\n  \nBob,2,2.25\n\n,,\n",
		"notes":               "name,n,x\nAnn,1,1.5\nBob,2,2.25\n\nFigures are provisional,,\nSource: us\n",
		"fenced":              "```csv\nname,n,x\nAnn,1,1.5\nBob,2,2.25\n```\n",
		"row count":           "name,n,x\nAnn,1,1.5\nBob,2,2.25\n(2 rows)\n",
		"trailing delimiters": "name,n,x\nAnn,1,1.5,\nBob,2,2.25,\n",
		"padded numbers":      "name,n ,x\nAnn, 1,1.5 \nBob,2 ,  2.25\n",
	} {
		cases = append(cases, textCase{name: name, text: text, want: plainTable})
	}
	runCases(t, "t.csv", cases)
}

func TestHeaders(t *testing.T) {
	runCases(t, "t.txt", []textCase{
		{"none", "1392 19503 0.14\n1392 19504 0.138\n", "column1 int64, column2 int64, column3 float64\n1392|19503|0.14\n1392|19504|0.138", nil},
		{"none, with a null first", "a,NA\nb,2\n", "column1 string, column2 int64\na|∅\nb|2", nil},
		{"none, and sparse", "5,,\n6,7,8\n", "column1 int64, column2 int64, column3 int64\n5|∅|∅\n6|7|8", nil},
		{"years", "country,2019,2020\nIE,5,6\nFR,7,8\n", "country string, \"2019\" int64, \"2020\" int64\nIE|5|6\nFR|7|8", nil},
		{"dates", "shop,2024-01-01,2024-01-02\na,5,6\n", "shop string, \"2024-01-01\" int64, \"2024-01-02\" int64\na|5|6", nil},
		{"only text", "a,b\nx,y\n", "a string, b string\nx|y", nil},
		{"only text, under a title", "sep=,\na,b\nx,y\n", "a string, b string\nx|y", nil},
		{"a total under numbers", "year,n\n2020,1\n2021,2\nTotal,3\n", "year int64, n int64\n2020|1\n2021|2", nil},
		{"no rows", "a,b\n", "a string, b string", nil},
		{"blank and repeated", ",a,a\n1,2,3\n", "column1 int64, a int64, a_2 int64\n1|2|3", nil},
		{"R's row names", "\"a\" \"b\"\n\"r1\" 1 2\n\"r2\" 3 4\n", "column1 string, a int64, b int64\nr1|1|2\nr2|3|4", opts(files.Delimiter(" "))},
		{"of two rows", ",Votes,Votes\n,Red,Blue\nNorth,1,2\n", "column1 string, \"Votes Red\" int64, \"Votes Blue\" int64\nNorth|1|2", nil},
		{"a sparse first row stays", "id,name,note\nx,,\ny,b,c\n", "id string, name string, note string\nx|∅|∅\ny|b|c", nil},
		{"a sparse last row stays", "line,secs\neast,3\nnew town,\n", "line string, secs int64\neast|3\nnew town|∅", nil},
		{"one column", "note\nchecked\nrefilled\nleaking;replaced\n", "note string\nchecked\nrefilled\nleaking;replaced", nil},
		{"one column with commas", "name\nSmith, John\nDoe, Jane\n", "name string\nSmith, John\nDoe, Jane", nil},
		{"one column of decimals", "x\n1,5\n2,25\n", "x float64\n1.5\n2.25", nil},
		{"one column of moments", "2024-01-01 05:00:00\n2024-01-02 06:00:00\n", "column1 timestamp\n2024-01-01 05:00:00\n2024-01-02 06:00:00", nil},
		{"one column with a gap", "n\n1\n\n3\n\n", "n int64\n1\n∅\n3", nil},
		{"told", "a,b\nx,y\n", "p string, q string\na|b\nx|y", opts(files.Header(false), files.Names("p", "q"))},
		{"skipped", "1,2\na,b\n3,4\n5,6\n", "a int64, b int64\n3|4", opts(files.Skip(1), files.SkipLast(1))},
		{"declared, by name", "B,a\n1,x\n", "a string, b int32\nx|1", opts(files.Columns("a string, b int"))},
		{"declared, by position", "p,q\nx,1\n", "a string, b int32\nx|1", opts(files.Columns("a string, b int"))},
		{"declared, too few", "p,q,r\nx,1,2\n", "error: header has 3 columns…Types", opts(files.Columns("a string, b int"))},
		{"empty", "", "error: is empty", nil},
		{"empty, declared", "", "a int32", opts(files.Columns("a int"))},
	})
}

func TestQuoting(t *testing.T) {
	runCases(t, "t.csv", []textCase{
		{"empty text and null", "a,b\n\"\",\"\"\n,1\nx,\n", "a string, b int64\n|∅\n∅|1\nx|∅", nil},
		{"inches", "a,b\n5\" disk,1\n3\" nail,2\n", "a string, b int64\n5\" disk|1\n3\" nail|2", nil},
		{"words after quotes", "a,b\n\"Big\" Joe,1\n", "a string, b int64\n\"Big\" Joe|1", nil},
		{"backslashes", "a,b\n\"say \\\"hi\\\", ok\",1\n", "a string, b int64\nsay \"hi\", ok|1", nil},
		{"a path", "a,b\n\"C:\\\",1\n", "a string, b int64\nC:\\|1", nil},
		{"never closed", "a,b\n1,x\n2,\"y\n3,z\n", "error: line 3…never closed", nil},
		{"closed by the next", "a,b\n1,\"x\n2,\"y\"\n", "error: line 2…not closed", nil},
		{"none", "a,b\n\"x,1\n", "a string, b int64\n\"x|1", opts(files.Quote("none"))},
	})
}

func TestValues(t *testing.T) {
	column := func(values string) string { return "k;v\nx;" + strings.ReplaceAll(values, "|", "\nx;") + "\n" }
	var cases []textCase
	for _, c := range [][3]string{
		{"0042|042|1300", "string", ""},
		{"12345678901234567890|1", "string", ""},
		{"9007199254740993|-9223372036854775808", "int64", ""},
		{"9007199254740993|1.5", "string", ""},
		{"+353861234567|+353861234568", "string", ""},
		{"555 123 456|555 123 457", "string", ""},
		{"10.20.30.100|10.20.30.101", "string", ""},
		{"1.2.3|1.10.12", "string", ""},
		{"Nan|Inf", "string", ""},
		{"1E5|2E3", "string", ""},
		{"(1)|(2)", "string", ""},
		{"\u22125|(1.50)|2.25-|#DIV/0!", "float64", "-5.0|-1.5|-2.25|∅"},
		{"+5|-3|0", "int64", "5|-3|0"},
		{"1|NA|N/A|NULL|\\N|-|...|***", "int64", "1|∅|∅|∅|∅|∅|∅|∅"},
		{"1e3|.5|nan|-inf|-0.0", "float64", "1000.0|0.5|nan|-inf|-0.0"},
		{"1.234,5|7", "float64", "1234.5|7.0"},
		{"1,234.5|7", "float64", "1234.5|7.0"},
		{"1 234,5|1\u00a0000", "float64", "1234.5|1000.0"},
		{"1'234.5|2", "float64", "1234.5|2.0"},
		{"1,234,567|1,234", "int64", "1234567|1234"},
		{"0,125|1,234", "float64", "0.125|1.234"},
		{"TRUE|false", "bool", "true|false"},
		{"NA|FR|\\N", "string", "NA|FR|∅"},
		{"13/02/2024|01/02/2024", "date", "2024-02-13|2024-02-01"},
		{"2/13/2024|1/2/2024", "date", "2024-02-13|2024-01-02"},
		{"01.02.2024|03.04.2024", "date", "2024-02-01|2024-04-03"},
		{"5-Mar-24|17-Dec-99", "date", "2024-03-05|1999-12-17"},
		{"2/13/2024 1:05 PM|2/14/2024", "timestamp", "2024-02-13 13:05:00|2024-02-14 00:00:00"},
		{"2024-01-31|2024-01-31T05:00:00.5", "timestamp", "2024-01-31 00:00:00|2024-01-31 05:00:00.5"},
		{"2024-01-31T05:00:00Z|2024-01-31 05:00:00+02:00", "timestamp('UTC')", "2024-01-31 05:00:00+00|2024-01-31 03:00:00+00"},
		{"2024-01-31T05:00:00Z|2024-01-31 05:00:00", "string", ""},
		{"2024-02-30|2024-01-01", "string", ""},
		{"5:30|17:45:10", "time", "05:30:00|17:45:10"},
	} {
		if c[2] == "" {
			c[2] = c[0]
		}
		cases = append(cases, textCase{c[0], column(c[0]), "k string, v " + c[1] + "\nx|" + strings.ReplaceAll(c[2], "|", "\nx|"), nil})
	}
	runCases(t, "t.csv", append(cases,
		textCase{"which mark", column("1,234|5,678"), "error: column \"v\"…1,234…DecimalMark", nil},
		textCase{"which mark, with commas", "k,v\nx,\"1,234\"\n", "error: column \"v\"…decimal_mark", nil},
		textCase{"which mark, after another number", column("1e3|1,234"), "error: 1,234…DecimalMark", nil},
		textCase{"the mark is given", column("1,234"), "k string, v float64\nx|1.234", opts(files.DecimalMark(","))},
		textCase{"another column tells the mark", "a;b\n1.234;2,5\n", "a int64, b float64\n1234|2.5", nil},
		textCase{"which order", column("01/02/2024|03/04/2024"), "error: column \"v\"…01/02/2024…DayFirst", nil},
		textCase{"the order is given", column("01/02/2024"), "k string, v date\nx|2024-01-02", opts(files.DayFirst(false))},
		textCase{"a pattern", column("20240131"), "k string, v date\nx|2024-01-31", opts(files.Pattern("v", "%Y%m%d"))},
		textCase{"named nulls", "a,b\n-999,?\n1,NA\n", "a int64, b string\n∅|∅\n1|NA", opts(files.Nulls("-999", "?"))},
		textCase{"as R writes", "\"region\",\"units\"\n\"EU\",4\n\"NA\",6\nNA,1\n\"AS\",NA\n", "region string, units int64\nEU|4\nNA|6\n∅|1\nAS|∅", nil},
		textCase{"Namibia", "code,n\n\"A, B\",1\nNA,2\n", "code string, n int64\nA, B|1\nNA|2", nil},
		textCase{"some types", "a,b\n007,1.50\n", "a int32, b decimal(4,2)\n7|1.50", opts(files.Types("a int, B decimal(4,2)"))},
		textCase{"a type for no column", "a\n1\n", "error: no column \"b\"", opts(files.Types("b int"))},
		textCase{"not UTF-8", "a,b\nx,1\nCaf\xe9,2\n", "error: line 3…0xE9…Encoding", nil},
		textCase{"encoded", "a,b\nCaf\xe9,2\n", "a string, b int64\nCafé|2", opts(files.Encoding("cp1252"))},
		textCase{"UTF-16", "\xff\xfea\x00\n\x001\x00\n\x00", "a int64\n1", nil},
		textCase{"an option of another format", "a\n1\n", "error: sheet does not apply", opts(files.Sheet("x"))},
	))
}

func TestBadRows(t *testing.T) {
	const text = "a,b\n1,2\nx,3\n4,5,6\n\"7\n\",8\n9\n"
	declared := files.Columns("a int, b int")
	runCases(t, "t.csv", []textCase{
		{"fail", text, "error: t.csv line 3, column \"a\": \"x\" is not a valid int32", opts(declared)},
		{"null", text, "a int32, b int32\n1|2\n∅|3\n∅|∅\n7|8\n9|∅", opts(declared, files.BadRows("null"))},
		{"skip", text, "a int32, b int32\n1|2\n7|8\n9|∅", opts(declared, files.BadRows("skip"))},
		{"too many fields", "a,b\n1,2\n3,4,5\n6,7\n", "error: line 3: 3 fields where the table has 2", nil},
		{"cut short", "a,b,c\n1,2,3\n4,5", "error: line 3…cut short", nil},
		{"never rounded", "a\n1.5\n", "error: line 2…1.5", opts(files.Columns("a int"))},
		{"never wrapped", "a\n3000000000\n", "error: line 2…int32", opts(files.Columns("a int"))},
	})
	path := put(t, t.TempDir(), "t.csv", text)
	expect(t, outcome(ctx, files.Rejects(ctx, path, declared).Select(`line, "column", value, record`)),
		"line int64, column string, value string, record string\n3|a|x|x,3\n4|∅|∅|4,5,6")
	expect(t, outcome(ctx, files.CSV(ctx, path, declared, files.BadRows("skip")).Select("b")), "b int32\n2\n8\n∅")

	path = put(t, t.TempDir(), "t.csv", "a,b\nx,3\n")
	expect(t, outcome(ctx, files.CSV(ctx, path, declared).Select("b")), "b int32\n3")
	expect(t, outcome(ctx, files.CSV(ctx, path, declared, files.Strict(true)).Select("b")), "error: line 2")
}

// lateFile has 60,000 rows of one form, which is far more than is sampled, and then some others.
func lateFile(usual string, late ...string) string {
	return "i,v\n" + lines(60000+len(late), func(i int) string {
		if i >= 60000 {
			return fmt.Sprint(i, ",", late[i-60000])
		}
		return fmt.Sprint(i, ",", usual)
	})
}

func TestLateValues(t *testing.T) {
	for _, c := range [][3]string{
		{"7", "7.5", "float64\n7.0\n7.5"},
		{"7", "007", "string\n7\n007"},
		{"7.50", "unknown", "string\n7.50\nunknown"},
		{"7", "99999999999999999999", "string\n7\n99999999999999999999"},
		{"7.5", "9007199254740993", "string\n7.5\n9007199254740993"},
		{"7", "NA", "int64\n7\n∅"},
		{"", "7", "int64\n∅\n7"},
		{"1.234", `"1.234,5"`, "float64\n1234.0\n1234.5"},
		{"2024-01-31", "2024-01-31 05:00:00", "timestamp\n2024-01-31 00:00:00\n2024-01-31 05:00:00"},
		{"01/02/2024", "13/02/2024", "date\n2024-02-01\n2024-02-13"},
		{"01/02/2024", "02/13/2024", "date\n2024-01-02\n2024-02-13"},
	} {
		frame := files.CSV(ctx, put(t, t.TempDir(), "t.csv", lateFile(c[0], c[1])))
		expect(t, outcome(ctx, frame.Filter("i % 60000 = 0").Select("v")), "v "+c[2])
	}
	path := put(t, t.TempDir(), "t.csv", lateFile("x", "Caf\xe9"))
	expect(t, outcome(ctx, files.CSV(ctx, path)), "error: line 60002…encoding")
}

func TestManyColumnsWidenInFewRestarts(t *testing.T) {
	const width = 150
	text := lines(1, func(int) string { return strings.Repeat("c,", width-1) + "c" }) + lines(width*1000, func(i int) string {
		if i%1000 == 999 {
			return strings.Repeat("1,", i/1000) + "x" + strings.Repeat(",1", width-1-i/1000)
		}
		return strings.Repeat("1,", width-1) + "1"
	})
	table := collect(t, files.CSV(ctx, put(t, t.TempDir(), "t.csv", text)).Filter("c_150 is not null"))
	if strings.Contains(table.Schema.String(), "int") || table.Len() != width*1000 {
		t.Errorf("got %d rows of %s", table.Len(), table.Schema)
	}
}

func TestOneLineSaysWhatWasSkipped(t *testing.T) {
	ctx, heard := listening()
	path := put(t, t.TempDir(), "t.csv", "Sales report\n\na,b,c\n1,NA,x\n\n2,3\n\nSource: us\n")
	frame := files.CSV(ctx, path)
	for range 2 {
		expect(t, outcome(ctx, frame), "a int64, b int64, c string\n1|∅|x\n2|3|∅")
	}
	expect(t, heard.String(), path+`: filled the absent last fields of 1 row with null; skipped 1 empty row; `+
		`skipped 2 rows above the table, from "Sales report"; skipped 2 rows below the table, from "Source: us"; read NA as null in b`+"\n")
}

func TestANoticeSaysWhyNumbersAreText(t *testing.T) {
	ctx, heard := listening()
	path := put(t, t.TempDir(), "t.csv", "k,v\na,1\nb,about 2\nc,3\nTotal,6\n")
	expect(t, outcome(ctx, files.CSV(ctx, path).Select("v")), "v string\n1\nabout 2\n3\n6")
	expect(t, heard.String(), path+`: kept the last row, which may be a total; kept values as text because of "about 2" in v`+"\n")
}

func TestSniffedOptionsPasteBack(t *testing.T) {
	path := put(t, t.TempDir(), "t.csv", "Report\n\nday;kg\n13.02.2024;1,5\n\nSource: us\n")
	layout, err := files.Sniff(ctx, path)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, layout.SQL(), `delim=';', skip=2, header=true, tidy=true, patterns=['day', '%d.%m.%Y'], decimal_mark=',', columns='day date, kg float64'`)
	expect(t, strings.ReplaceAll(layout.String(), "\n", " "), `files.Delimiter(";"), files.Skip(2), files.Header(true), files.Tidy(true), `+
		`files.Pattern("day", "%d.%m.%Y"), files.DecimalMark(","), files.Columns("day date, kg float64")`)
	expect(t, outcome(ctx, files.CSV(ctx, path, layout...)), "day date, kg float64\n2024-02-13|1.5")
}

func TestFixedWidth(t *testing.T) {
	columns := files.Columns("id int 4, name string 6, day date 8 '%d%m%Y'")
	const want = "id int32, name string, day date\n7|Zoë|2024-01-31\n∅|a b|∅"
	runCases(t, "t.txt", []textCase{
		{"LF", "0007Zoë  31012024\n      a b         \n", want, opts(columns)},
		{"CRLF, unfinished", "   7Zoë  31012024\r\n      a b         ", want, opts(columns)},
		{"trailing spaces", "0007Zoë  31012024 \n      a b           \n", want, opts(columns)},
		{"no line ends", "7   Zoë  31012024      a b         ", want, opts(columns)},
		{"a header", "id  name  day     \n0007Zoë  31012024\n      a b         \n", want, opts(columns)},
		{"bytes of an encoding", "0007Zo\xeb   31012024\n      a b         \n", want, opts(columns, files.Encoding("latin1"))},
		{"not UTF-8", "0007Zo\xeb   31012024\n", "error: line 1…Encoding", opts(columns)},
		{"a short last record", "0007Zoë  31012024\n0008Bob", "error: line 2: the record has 7 bytes", opts(columns)},
		{"a misplaced line end", "0007Ann   31012024\n0008Bob  \n31012024\n", "error: line 2: the record has 9 bytes", opts(columns)},
		{"a bad value", "0007Ann   31012024\n0008Bob   31132024\n", "error: line 2, column \"day\": \"31132024\"", opts(columns)},
		{"no widths", "x", "error: needs its fields", opts(files.Format("fixed"))},
	})
	folder := t.TempDir()
	frame := files.Read(ctx, put(t, folder, "in.txt", "0007Zoë  31012024\n      a b         \n"), columns)
	expect(t, contentOf(t, write(t, folder+"/out.txt", frame, columns)), "id  name  day     \n   7Zoë  31012024\n    a b           \n")
	_, err := files.Write(ctx, folder+"/out.txt", frame, files.Columns("id int 4, name string 3, day date 10"))
	expectError(t, err, `column "name": "Zoë" takes 4 bytes`)
}

func TestJSON(t *testing.T) {
	const want = "id int64, \"who.name\" string, tags list(string)\n1|Zoë|[a, b]\n2|∅|[]"
	const first, second = `{"id": 1, "who": {"name": "Zo\u00eb"}, "tags": ["a", "b"]}`, `{"tags": [], "who": null, "id": 2}`
	runCases(t, "t.json", []textCase{
		{"an array", "[\n" + first + ",\n" + second + "]", want, nil},
		{"lines", first + "\r\n\r\n" + second, want, nil},
		{"a path", `{"meta": {"data": "]"}, "data": {"pages": [0, [` + first + "," + second + `]]}, "n": [2]}`, want, opts(files.Records("data.pages.1"))},
		{"a path to one record", `{"a": {"b": 1}, "c": 2}`, "b int64\n1", opts(files.Records("a"))},
		{"no such path", `{"a": 1}`, `error: no "b" among ["a"]`, opts(files.Records("b"))},
		{"scalars", "[1, 2.5]", "value float64\n1.0\n2.5", nil},
		{"mixed", `[{"a": 1}, {"a": "x"}, {"a": [true]}]`, "a string\n1\nx\n[true]", nil},
		{"long integers", `[{"a": 9007199254740993, "b": 99999999999999999999}]`, "a int64, b string\n9007199254740993|99999999999999999999", nil},
		{"dates", `[{"d": "2024-01-31", "t": "2024-01-31T05:00:00Z"}]`, "d date, t timestamp('UTC')\n2024-01-31|2024-01-31 05:00:00+00", nil},
		{"objects in lists", `[{"a": [{"x": 1}, {"y": "z"}]}]`, "a list(struct(x int64, y string))\n[{'x': 1, 'y': NULL}, {'x': NULL, 'y': z}]", nil},
		{"cut short", "[" + first + ",", "error: cut short", nil},
		{"cut short after the records", `{"a": [1], "b": [`, "error: cut short", opts(files.Records("a"))},
		{"a missing comma", "[\n{}\n{}]", "error: line 3: not valid JSON", nil},
		{"declared", "[\n{\"a\": 1},\n{\"a\": 1.5}]", "error: line 3, column \"a\"…int32", opts(files.Columns("a int"))},
		{"too deep", `{"a":` + strings.Repeat("[", 1e6), "error: ", nil},
		{"too deep, and whole", strings.Repeat(`{"a":`, 100) + "1" + strings.Repeat("}", 100), "error: limit of 64", nil},
	})
	late := lines(40000, func(i int) string { return fmt.Sprintf(`{"i": %d, "v": 1}`, i) }) + `{"i": 40000, "v": 1.5, "new": true}`
	expect(t, outcome(ctx, files.Read(ctx, put(t, t.TempDir(), "t.jsonl", late)).Filter("i % 40000 = 0")),
		"i int64, v float64, new bool\n0|1.0|∅\n40000|1.5|true")
	pages := [][]byte{[]byte(`{"rows": [{"a": 1}]}`), []byte(`{"rows": []}`), []byte(`{"rows": [{"a": 2, "b": "x"}]}`)}
	expect(t, outcome(ctx, files.ReadBytes(ctx, "reply", pages, files.Format("json"), files.Records("rows"))), "a int64, b string\n1|∅\n2|x")
}

func TestARunErrorNamesTheLine(t *testing.T) {
	for name, text := range map[string]string{"t.csv": "a\n\"1\n\"\nx\n", "t.jsonl": "{\"a\": \"1\"}\n\n\n{\"a\": \"x\"}"} {
		expect(t, outcome(ctx, files.Read(ctx, put(t, t.TempDir(), name, text)).Select("a::int")), "error: "+name+" line 4")
	}
}
