package main

import (
	"context"
	"time"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
)

// flightsCase is the job of notebooks/flights.ipynb, from files alone, up to the numbers of its boxes.
func flightsCase(file string) benchCase {
	const box = "count(*) as n, min(flights) as low, quantile_cont(flights, 0.25) as q1, " +
		"quantile_cont(flights, 0.5) as mid, quantile_cont(flights, 0.75) as q3, max(flights) as high"
	return benchCase{
		Name: file,
		DuckSQL: `with legs as (
				select air_time, timezone('UTC', timezone(tzone, make_timestamp(year, month, day, 0, 0, 0)
					+ to_minutes(dep_time // 100 * 60 + dep_time % 100))) as up
				from read_csv('` + file + `', nullstr = 'NA') left join read_csv('airports.csv', nullstr = 'NA') on origin = faa
				where air_time > 0),
			hours as (select unnest(range(epoch_us(up) // 3600000000, (epoch_us(up) + air_time * 60000000 - 1) // 3600000000 + 1)) as h from legs),
			counts as (select h, count(*) as flights from hours group by h)
			select h % 24 as hour_utc, ` + box + ` from counts group by 1`,
		verbs: func(ctx context.Context, _ tables) *dataflow.Frame {
			return files.CSV(ctx, file).
				Filter("air_time > 0").
				Derive("make_date(year, month, day) + interval '1 minute' * (dep_time // 100 * 60 + dep_time % 100) as takeoff").
				LeftJoin(files.CSV(ctx, "airports.csv"), "origin = faa").
				Derive("to_utc(takeoff, tzone) as up, up + interval '1 minute' * air_time as down").
				Burst("up", "down", time.Hour).
				GroupBy("date(burst_start) as day, hour(burst_start) as hour_utc").Agg("count(*) as flights").
				GroupBy("hour_utc").Agg(box)
		},
	}
}
