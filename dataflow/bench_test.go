package dataflow_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func orders(rows int) *dataflow.Frame {
	return dataflow.SQL(ctx, `select id, hash(id) % 1000 as shop, 'Q' || cast(id % 4 + 1 as string) as quarter,
		' item ' || cast(hash(id, 1) % 100000 as string) as item, cast(id % 97 as string) as digits, list_value(id, shop) as pair,
		if(id % 10 = 0, null, 100 * random_at(1, id)) as amount,
		timestamp '2020-01-01 00:00:00' + interval '1 minute' * (hash(id, 2) % 1000000) as up, up + interval '2 hours' as down
		from range(?) t(id)`, rows).Cache(ctx)
}

// everyVerb applies each verb to f in a typical way.
func everyVerb(f *dataflow.Frame) map[string]*dataflow.Frame {
	first := func(kept, _ *dataflow.Frame) *dataflow.Frame { return kept }
	dictionary := f.Filter("shop < 900").GroupBy("shop").Agg("count(*) as size").Cache(ctx)
	scaling, few := f.Scaling("amount").Cache(ctx), f.Select("up, down").Limit(5).Cache(ctx)
	summed := func(chunk *dataflow.Frame) *dataflow.Frame { return chunk.Agg("sum(amount)") }
	doubled := func(r *dataflow.Row) error { r.Set("twice", 2*r.Int("id")); return nil }
	return map[string]*dataflow.Frame{
		"Across":            f.Across("id, shop", "col * 2"),
		"AdaptiveHistogram": f.AdaptiveHistogram("amount", 20),
		"Agg":               f.Agg("sum(amount), max(up)"),
		"AntiJoin":          f.AntiJoin(dictionary, "shop"),
		"AssertSorted":      f.AssertSorted("id"),
		"Attach":            f.Attach("quantile(amount, 0.9) as cut"),
		"BinsFromCentres":   f.BinsFromCentres("shop, id"),
		"Burst":             f.Burst("up", "down", time.Hour),
		"BurstInto":         f.BurstInto("up", "down", 3),
		"BurstOver":         f.BurstOver("up", "down", few),
		"BurstRejects":      f.BurstRejects("up", "down"),
		"Chunks":            f.Chunks(8, summed),
		"ChunksOf":          f.ChunksOf(100_000, summed),
		"Columns":           f.Columns("of_type(number)"),
		"Convert":           f.Convert("digits int64"),
		"ConvertRejects":    first(f.ConvertRejects("digits int64")),
		"CrossJoin":         f.CrossJoin(few),
		"DateParts":         f.DateParts("up", "year, week, hour"),
		"Denormalize":       f.Rename("amount as amount_norm").Denormalize("amount", scaling),
		"Derive":            f.Derive("amount * 1.2 + shop as gross"),
		"DeriveOnly":        f.DeriveOnly("amount * 1.2 + shop as gross"),
		"Describe":          f.Select("shop, quarter, amount").Describe(),
		"Distinct":          f.Distinct("shop, quarter", dataflow.OrderBy("amount")),
		"Drop":              f.Drop("item"),
		"Explode":           f.Explode("pair"),
		"FillMissing":       f.FillMissing(dataflow.Fill("amount", "interpolate")),
		"Filter":            f.Filter("amount > 50"),
		"FilterBy":          first(f.FilterBy(dataflow.All(dataflow.Condition{Column: "shop", Test: "<", Value: 9}))),
		"FilterExisting":    first(f.FilterExisting(dictionary, "shop")),
		"FilterRejects":     first(f.FilterRejects("amount > 50")),
		"FullJoin":          f.FullJoin(dictionary, "shop"),
		"GroupBy":           f.GroupBy("shop, quarter").Agg("sum(amount)"),
		"Index":             f.Index("n"),
		"Join":              f.Join(dictionary, "shop"),
		"LeftJoin":          f.LeftJoin(dictionary, "shop"),
		"Limit":             f.Limit(10),
		"Lookup":            f.Lookup("shop", dictionary, "shop", dataflow.NextSmaller()),
		"MapBatches": f.MapBatches("twice int64", func(in *vec.Batch, out []*vec.Builder) error {
			for _, id := range in.Columns[0].Int64s() {
				out[0].AppendInt64(2 * id)
			}
			return nil
		}, dataflow.Parallel()),
		"MapRows":        f.MapRows("twice int64", doubled, dataflow.Parallel()),
		"MapRowsWith":    f.MapRowsWith("twice int64", func(int, int) dataflow.RowStep { return dataflow.RowStep{Row: doubled} }),
		"MissingReport":  f.MissingReport(dataflow.Fill("amount", "mean")),
		"Normalize":      f.Normalize("amount"),
		"NormalizeWith":  f.NormalizeWith("amount", scaling),
		"Offset":         f.Offset(10),
		"Pivot":          f.GroupBy("shop").Pivot(ctx, "quarter", "sum(amount)"),
		"Randomize":      f.Randomize(),
		"Rank":           f.Rank("amount", dataflow.By("shop")),
		"Regex":          f.Regex("item", "([0-9])7", dataflow.Extract(1)),
		"Rename":         f.Rename("id as n"),
		"RenameMatching": f.RenameMatching("^", "old_"),
		"Repartition":    f.Repartition(4, dataflow.By("shop")),
		"RightJoin":      f.RightJoin(dictionary, "shop"),
		"RunningTotal":   f.RunningTotal("amount"),
		"Sample":         f.Sample(0.1),
		"SampleRows":     f.SampleRows(100),
		"Scaling":        f.Scaling("amount"),
		"Select":         f.Select("id, amount / 2 as half"),
		"SemiJoin":       f.SemiJoin(dictionary, "shop"),
		"Sort":           f.Sort("up"),
		"Split":          f.Split("item", map[int]string{2: "number"}),
		"Substring":      f.Substring("item", 7, 3, "part"),
		"TimeDiff":       f.TimeDiff("minutes", "minute", "up", "down"),
		"Trim":           f.Trim("item"),
		"Union":          f.Union(f),
		"Unpivot":        f.Unpivot(dataflow.Key("edge"), dataflow.Values("moment", "up, down")),
		"YearToDate":     f.YearToDate("up", "amount", dataflow.By("shop")),
	}
}

func BenchmarkVerbs(b *testing.B) {
	for _, rows := range []int{1000, 1_000_000} {
		input := orders(rows)
		verbs := everyVerb(input)
		for _, name := range slices.Sorted(maps.Keys(verbs)) {
			b.Run(fmt.Sprint(name, "/", rows), func(b *testing.B) {
				for b.Loop() {
					if _, err := verbs[name].Collect(ctx); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		b.Run(fmt.Sprint("Transpose/", min(rows, dataflow.MaxPivotColumns)), func(b *testing.B) {
			for b.Loop() {
				if err := input.Limit(dataflow.MaxPivotColumns).Transpose(ctx, "id", dataflow.NumericOnly()).Err(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestEveryVerbKeepsItsSchemaOnEmptyInput(t *testing.T) {
	oneRow := map[string]int{"Agg": 1, "MissingReport": 1, "Scaling": 1, "Describe": 3, "Chunks": 8, "ChunksOf": 1}
	full := everyVerb(orders(50))
	for name, frame := range everyVerb(orders(0)) {
		table, err := frame.Collect(ctx)
		if err == nil {
			err = runError(full[name])
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if table.Len() != oneRow[name] || name != "Pivot" && !table.Schema.Equal(full[name].Schema()) {
			t.Errorf("%s gives %d rows of %s", name, table.Len(), table.Schema)
		}
	}
}
