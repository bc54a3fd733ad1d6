// Package questions asks ten questions of the flights data, in SQL and with the verbs. The answers are DuckDB's.
package questions

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
)

func withVerbs(flights, airlines, planes *dataflow.Frame) map[string]*dataflow.Frame {
	const family = `^(7[0-9]7|A3[0-9]{2})`
	days := flights.Derive("make_date(year, month, day) as date")
	bins := flights.Filter("arr_delay is not null").GroupBy("floor(arr_delay / 30)::bigint * 30 as lo").Agg("count(*) as n")
	return map[string]*dataflow.Frame{
		"carrier_delay": flights.Join(airlines, "carrier").GroupBy("name").
			Agg("count(*) as flights, count(arr_delay) as with_delay, round(avg(arr_delay), 4) as mean_arr_delay").
			Sort("mean_arr_delay desc, name"),
		"pivot_carrier_origin": flights.GroupBy("carrier").PivotOn("origin", "count(*)", "EWR", "JFK", "LGA").Sort("carrier"),
		"rank_with_ties": flights.Filter("carrier in ?", []string{"AS", "F9", "FL", "HA", "OO", "YV"}).
			GroupBy("carrier, month").Agg("count(*) as flights").
			Derive(`rank() over (partition by carrier order by flights desc) as rnk,
				dense_rank() over (partition by carrier order by flights desc) as dense_rnk`).
			Filter("rnk <= 3").Sort("carrier, rnk, month"),
		"delay_percentiles": flights.GroupBy("carrier").
			Agg(`count(dep_delay) as n, round(median(dep_delay), 4) as p50, round(quantile(dep_delay, 0.9), 4) as p90,
				round(quantile(dep_delay, 0.99), 4) as p99, round(stddev(dep_delay), 4) as sd`).Sort("carrier"),
		"null_logic": flights.GroupBy("arr_delay > 15 as late").
			Agg(`count(*) as flights, count(*) filter (where dep_time is null) as cancelled,
				count(distinct tailnum) as planes, sum(air_time) as air_minutes`).Sort("late"),
		"regex_families": flights.Join(planes.Select("tailnum, model, year as built"), "tailnum").
			Filter("regexp_like(model, ?)", family).GroupBy("regexp_extract(model, ?, 1) as family", family).
			Agg("count(distinct tailnum) as planes, count(*) as flights, min(built) as oldest").Sort("family"),
		"iso_weeks": days.GroupBy("iso_year(date) as iso_year, week(date) as iso_week, date(date_trunc('week', date)) as monday").
			Agg("count(*) as flights, count(*) filter (where day_of_week(date) >= 6) as weekend").Sort("iso_year, iso_week"),
		"top_decile_cross_join": flights.Attach("quantile(dep_delay, 0.9) as cut").GroupBy("origin, round(cut, 4) as p90").
			Agg("count(*) filter (where dep_delay > cut) as above, round(100 * above / count(dep_delay), 4) as pct").Sort("origin"),
		"histogram_negative_bins": bins.Agg("unnest(generate_series(min(lo), max(lo), 30)) as lo").LeftJoin(bins, "lo").
			Select("lo, lo + 30 as hi, coalesce(n, 0) as flights").Sort("lo"),
		"longest_idle_gaps": days.Filter("tailnum is not null").Select("tailnum, date").Distinct("").
			Derive("lag(date) over (partition by tailnum order by date) as prev_date").Filter("prev_date is not null").
			LeftJoin(planes, "tailnum").Select("tailnum, prev_date, date, time_diff('day', prev_date, date) as gap_days, manufacturer").
			Sort("gap_days desc, tailnum, date").Limit(10),
	}
}

func TestQuestions(t *testing.T) {
	var questions []struct {
		Name, SQL string
		Answer    string `json:"result_file"`
	}
	if err := json.Unmarshal(contents(t, "questions.json"), &questions); err != nil || len(questions) != 10 {
		t.Fatalf("%d questions: %v", len(questions), err)
	}
	read := func(name string) *dataflow.Frame { return files.CSV(t.Context(), "../data/"+name+".csv.gz") }
	fromFile, airlines, planes := read("flights"), read("airlines"), read("planes")
	cached := fromFile.Cache(t.Context())
	verbs := withVerbs(cached, airlines, planes)
	for _, q := range questions {
		want, err := csv.NewReader(bytes.NewReader(contents(t, q.Answer))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for how, flights := range map[string]*dataflow.Frame{"file": fromFile, "cache": cached} {
			t.Run(q.Name+"/sql/"+how, func(t *testing.T) {
				check(t, dataflow.SQL(t.Context(), q.SQL, dataflow.Tables{"flights": flights, "airlines": airlines, "planes": planes}), want)
			})
		}
		t.Run(q.Name+"/verbs", func(t *testing.T) { check(t, verbs[q.Name], want) })
	}
}

func contents(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func check(t *testing.T, f *dataflow.Frame, want [][]string) {
	table, err := f.Collect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := [][]string{table.Schema.Names()}
	for _, batch := range table.Batches {
		for i := range batch.Len {
			row := make([]string, len(batch.Columns))
			for j, column := range batch.Columns {
				if !column.IsNull(i) {
					row[j] = string(convert.AppendText(nil, column, i))
				}
			}
			got = append(got, row)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got)-1, len(want)-1)
	}
	for i := range got {
		if !slices.EqualFunc(got[i], want[i], sameCell) {
			t.Errorf("line %d is %q, want %q", i+1, got[i], want[i])
		}
	}
}

func sameCell(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) < 1e-9
}
