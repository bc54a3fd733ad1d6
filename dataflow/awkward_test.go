package dataflow_test

import (
	"testing"

	"github.com/rowmill/rowmill/dataflow"
)

func TestKeysMayBePositions(t *testing.T) {
	f := dataflow.FromRows("g string, x int64", row{"a", 3}, row{"a", 1}, row{"b", 2})
	wantRows(t, f.Rank("2 desc"), "g | x | rank ; a | 3 | 1 ; b | 2 | 2 ; a | 1 | 3")
	wantRows(t, f.Rank("2", dataflow.By("1")), "g | x | rank ; a | 1 | 1 ; a | 3 | 2 ; b | 2 | 1")
	wantRows(t, f.Distinct("1", dataflow.OrderBy("2")).Sort("g"), "g | x ; a | 1 ; b | 2")
	wantRows(t, f.Union(f).Distinct("*").Agg("count(*) as n"), "n ; 3")
	wantRows(t, f.RunningTotal("x", dataflow.By("1"), dataflow.OrderBy("2")).Select("x_total"), "x_total ; 4 ; 1 ; 2")
	wantError(t, f.Rank("3").Err(), "Rank", "from 1 to 2")
	wantError(t, f.Distinct("'g'").Err(), "Distinct", "double quotes")
	wantError(t, f.Repartition(2, dataflow.By("0")).Err(), "Repartition", "from 1 to 2")
}

func TestANameThatAVerbMakesNeverOverwrites(t *testing.T) {
	f := dataflow.FromRows("x int64, s string, d date, x_total int64, x_YTD int64, x_norm int64, s_regex bool, d_year int64")
	for name, frame := range map[string]*dataflow.Frame{
		"x_total": f.RunningTotal("x"), "x_YTD": f.YearToDate("d", "x"), "x_norm": f.Normalize("x"), "s_regex": f.Regex("s", "a"),
		"d_year": f.DateParts("d", "year"), `"x"`: f.Index("x"), `"x_total"`: f.Across("x", "col", dataflow.Suffix("_total")),
	} {
		wantError(t, frame.Err(), "already a column", name)
	}
}

func TestPatternsKeepEveryDigit(t *testing.T) {
	converted := func(value any, to, pattern string, options ...dataflow.Option) *dataflow.Frame {
		return dataflow.FromColumns("v", []any{value}).Convert("v "+to, append(options, dataflow.Pattern("v", pattern))...)
	}
	wantRows(t, converted("12.345.678.901.234.567,89", "decimal(30,2)", "#.##0,00"), "v ; 12345678901234567.89")
	wantRows(t, converted("9,007,199,254,740,993", "int64", "#,##0"), "v ; 9007199254740993")
	wantRows(t, converted("12,5 %", "decimal(5,3)", "0,0%"), "v ; 0.125")
	wantRows(t, converted(20130131, "date", "%Y%m%d"), "v ; 2013-01-31")
	wantRows(t, converted("1.5", "int64", "#.##0,00", dataflow.OrNull()).Select("v is null as v"), "v ; true")
	wantError(t, runError(converted("1.5", "decimal(5,2)", "#.##0,00")), "Convert", "1.5")
}

func TestAwkwardInput(t *testing.T) {
	f := dataflow.FromRows(`"a b" string, d date, n int32`, row{"x", "2020-01-01", nil}, row{"y", nil, 2})
	wantRows(t, f.YearToDate("d", "n").Select("n_YTD is null as none"), "none ; false ; true")
	wantRows(t, f.Regex(`"a b"`, "x", dataflow.As("m")).Select("m"), "m ; true ; false")
	if filled := f.FillMissing(dataflow.FillWith("n", 0)); !filled.Schema().Equal(f.Schema()) {
		t.Errorf("filling changed the types: %s", filled)
	}
	twins := dataflow.FromRows("Id int64, ID int64")
	wantError(t, dataflow.UnionOf([]*dataflow.Frame{twins, twins}, dataflow.Onto("id int64")).Err(), "input 1")
}
