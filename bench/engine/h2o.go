package main

import (
	"context"

	"github.com/rowmill/rowmill/dataflow"
)

// groupCases are the ten group-by questions of the db-benchmark.
var groupCases = []benchCase{
	grouped("q1", "id1", "sum(v1) as v1"),
	grouped("q2", "id1, id2", "sum(v1) as v1"),
	grouped("q3", "id3", "sum(v1) as v1, avg(v3) as v3"),
	grouped("q4", "id4", "avg(v1) as v1, avg(v2) as v2, avg(v3) as v3"),
	grouped("q5", "id6", "sum(v1) as v1, sum(v2) as v2, sum(v3) as v3"),
	grouped("q6", "id4, id5", "quantile_cont(v3, 0.5) as median_v3, stddev(v3) as sd_v3"),
	grouped("q7", "id3", "max(v1) - min(v2) as range_v1_v2"),
	{
		Name:    "q8",
		SQL:     "select id6, v3 from x where v3 is not null qualify row_number() over (partition by id6 order by v3 desc) <= 2",
		DuckSQL: "select id6, unnest(max(v3, 2)) as v3 from x where v3 is not null group by id6",
		verbs: func(_ context.Context, t tables) *dataflow.Frame {
			return t["x"].Filter("v3 is not null").Filter("row_number() over (partition by id6 order by v3 desc) <= 2").Select("id6, v3")
		},
	},
	grouped("q9", "id2, id4", "pow(corr(v1, v2), 2) as r2"),
	grouped("q10", "id1, id2, id3, id4, id5, id6", "sum(v3) as v3, count(*) as n"),
}

func grouped(name, keys, aggregates string) benchCase {
	return benchCase{
		Name:  name,
		SQL:   "select " + keys + ", " + aggregates + " from x group by " + keys,
		verbs: func(_ context.Context, t tables) *dataflow.Frame { return t["x"].GroupBy(keys).Agg(aggregates) },
	}
}

// joinCases are the five join questions of the db-benchmark.
var joinCases = []benchCase{
	joined("q1", "inner", "small", "id1"),
	joined("q2", "inner", "medium", "id2"),
	joined("q3", "left", "medium", "id2"),
	joined("q4", "inner", "medium", "id5"),
	joined("q5", "inner", "big", "id3"),
}

func joined(name, kind, right, key string) benchCase {
	return benchCase{
		Name: name,
		SQL:  "select x.*, " + right + ".* exclude (" + key + ") from x " + kind + " join " + right + " using (" + key + ")",
		verbs: func(_ context.Context, t tables) *dataflow.Frame {
			if kind == "left" {
				return t["x"].LeftJoin(t[right], key)
			}
			return t["x"].Join(t[right], key)
		},
	}
}
