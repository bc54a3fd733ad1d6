package main

import (
	"context"
	"strings"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
)

// operatorCases run on a web shop's events in memory.
var operatorCases = []benchCase{
	sorted("sort", "id, happened, amount", "happened"),
	sorted("sort 3 keys", "id, country, quantity, amount", "country, quantity desc, amount"),
	sorted("sort text", "id, url", "url"),
	onEvents("top-k", "select * from events order by amount desc, id limit 100", "id",
		func(f *dataflow.Frame) *dataflow.Frame { return f.Sort("amount desc, id").Limit(100) }),
	selected("running sum", "id, sum(amount) over (partition by customer order by happened, id rows unbounded preceding) as spent"),
	selected("rank", "id, rank() over (partition by country order by amount desc) as place"),
	selected("moving mean", "id, avg(amount) over (order by id rows between 99 preceding and current row) as smooth"),
	onEvents("distinct", "select distinct customer, country from events", "",
		func(f *dataflow.Frame) *dataflow.Frame { return f.Select("customer, country").Distinct("") }),
	summarised("count distinct", "country", "count(distinct customer) as customers"),
	onEvents("pivot", "pivot events on channel in ('app', 'mail', 'phone', 'shop', 'web') using sum(amount) group by product", "",
		func(f *dataflow.Frame) *dataflow.Frame {
			return f.GroupBy("product").PivotOn("channel", "sum(amount)", "app", "mail", "phone", "shop", "web")
		}),
	summarised("quantile", "channel", "quantile_cont(amount, 0.5) as p50, quantile_cont(amount, 0.99) as p99"),
	selected("strings", "upper(substr(url, 9, 12)) as host, length(url) as size, replace(url, '/item/', '/') as short"),
	filtered("like", "id, amount", "url like '%item/77%'"),
	selected("regex extract", "id, regexp_extract(url, 'item/([0-9]+)', 1) as item"),
	filtered("regex match", "id, amount", "regexp_matches(url, '[a-z]+7[0-9]?[.]example/.*ref=[0-9]*5$')"),
	selected("dates", "year(happened) as y, month(happened) as m, isodow(happened) as d, date_trunc('hour', happened) as h"),
	filtered("arithmetic", "id, amount * quantity * 1.2 - 3 as gross", "amount > 20 and quantity between 2 and 7"),
}

func onEvents(name, sql, ordered string, verbs func(*dataflow.Frame) *dataflow.Frame) benchCase {
	return benchCase{Name: name, SQL: sql, Ordered: ordered, verbs: func(_ context.Context, t tables) *dataflow.Frame {
		return verbs(t["events"])
	}}
}

func selected(name, items string) benchCase {
	return onEvents(name, "select "+items+" from events", "", func(f *dataflow.Frame) *dataflow.Frame { return f.Select(items) })
}

func filtered(name, items, condition string) benchCase {
	return onEvents(name, "select "+items+" from events where "+condition, "",
		func(f *dataflow.Frame) *dataflow.Frame { return f.Filter(condition).Select(items) })
}

// sorted checks the order on the last key.
func sorted(name, items, keys string) benchCase {
	return onEvents(name, "select "+items+" from events order by "+keys, keys[strings.LastIndex(keys, " ")+1:],
		func(f *dataflow.Frame) *dataflow.Frame { return f.Select(items).Sort(keys) })
}

func summarised(name, keys, aggregates string) benchCase {
	return onEvents(name, "select "+keys+", "+aggregates+" from events group by "+keys, "",
		func(f *dataflow.Frame) *dataflow.Frame { return f.GroupBy(keys).Agg(aggregates) })
}

// fileCases read the same events straight from files of one format.
func fileCases(format string) []benchCase {
	events, customers := "events."+format, "customers."+format
	const cheap, totals = "country = 'c07' and amount < 10", "sum(amount) as revenue, count(*) as n"
	return []benchCase{{
		Name: format + " filter",
		SQL:  "select id, happened, amount from '" + events + "' where " + cheap,
		verbs: func(ctx context.Context, _ tables) *dataflow.Frame {
			return files.Read(ctx, events).Filter(cheap).Select("id, happened, amount")
		},
	}, {
		Name: format + " group",
		SQL:  "select country, channel, " + totals + " from '" + events + "' group by country, channel",
		verbs: func(ctx context.Context, _ tables) *dataflow.Frame {
			return files.Read(ctx, events).GroupBy("country, channel").Agg(totals)
		},
	}, {
		Name: format + " join",
		SQL:  "select segment, " + totals + " from '" + events + "' join '" + customers + "' using (customer) group by segment",
		verbs: func(ctx context.Context, _ tables) *dataflow.Frame {
			return files.Read(ctx, events).Join(files.Read(ctx, customers), "customer").GroupBy("segment").Agg(totals)
		},
	}}
}
