package dataflow_test

import (
	"time"

	"github.com/rowmill/rowmill/dataflow"
)

func ExampleFrame_Unpivot() {
	trips := dataflow.FromRows("id int64, in_port string, out_port string, in_kg int64, out_kg int64", row{1, "SNN", nil, 9, nil})
	port, kg := dataflow.Values("port", "in_port, out_port"), dataflow.Values("kg", "in_kg, out_kg")
	show(trips.Unpivot(dataflow.Key("leg", "in", "out"), port, kg))
	show(trips.Unpivot(port, kg))
	// Output:
	// id | leg | port | kg
	// 1 | in | SNN | 9
	// 1 | out | ∅ | ∅
	// id | port | kg
	// 1 | SNN | 9
}

func ExampleFrame_Transpose() {
	show(dataflow.FromRows("shop string, Q1 int64, Q2 int64", row{"a", 7, 5}, row{"b", nil, 1}).Transpose(ctx, "shop", dataflow.As("quarter")))
	// Output:
	// quarter | a | b
	// Q1 | 7 | ∅
	// Q2 | 5 | 1
}

func ExampleFrame_Explode() {
	show(dataflow.FromColumns("id", []int{1, 2}, "tags", [][]string{{"x", "y"}, {}}).Explode("tags", dataflow.Outer()))
	// Output:
	// id | tags
	// 1 | x
	// 1 | y
	// 2 | ∅
}

func ExampleFrame_Burst() {
	show(spans.Burst("up", "down", time.Hour, dataflow.Share("kg")).Select("hour(burst_start) as hour, minute(burst_start) as minute, burst_duration, kg"))
	// Output:
	// hour | minute | burst_duration | kg
	// 10 | 0 | 1200.0 | 20.0
	// 11 | 0 | 3600.0 | 60.0
	// 12 | 0 | 600.0 | 10.0
}

func ExampleFrame_BurstInto() {
	show(spans.BurstInto("up", "down", 2).Select("hour(burst_start) as hour, minute(burst_start) as minute, burst_duration, kg"))
	// Output:
	// hour | minute | burst_duration | kg
	// 10 | 40 | 2700.0 | 90
	// 11 | 25 | 2700.0 | 90
}

func ExampleFrame_BurstOver() {
	shifts := dataflow.FromRows("a timestamp, b timestamp", row{"2013-01-01 04:00:00", "2013-01-01 12:00:00"}, row{"2013-01-01 12:10:00", "2013-01-01 20:00:00"})
	show(spans.BurstOver("up", "down", shifts, dataflow.Share("kg")).Select("hour(burst_start) as hour, minute(burst_start) as minute, burst_duration, kg"))
	// Output:
	// hour | minute | burst_duration | kg
	// 4 | 0 | 4800.0 | 80.0
}

func ExampleFrame_BurstRejects() {
	show(spans.BurstRejects("down", "up").Select("kg"))
	// Output:
	// kg
	// 90
}
