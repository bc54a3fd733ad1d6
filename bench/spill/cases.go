package main

import (
	"context"
	"fmt"
	"math"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// job is a query and what each row of its result must be.
type job struct {
	frame *dataflow.Frame
	rows  int64
	// check returns the row's number among the result's, and whether the row is right. It sees the rows in order.
	check func(c []*vec.Vector, row int) (number int64, ok bool)
}

var cases = []struct {
	name string
	job  func(rows int64) job
}{
	{"sort", sortJob}, {"group", groupJob}, {"join", joinJob}, {"window", windowJob}, {"quantile", quantileJob},
}

func distinctRows(rows int64) *dataflow.Frame {
	return dataflow.From(table{rows, func(id int64) int64 { return id }})
}

// holds reports whether a key and a note are those of a number.
func holds(key, note *vec.Vector, row int, number int64) bool {
	var want [noteBytes]byte
	return key.Int64s()[row] == keyOf(number) && note.Text(note.Spans()[row]) == string(appendNote(want[:0], number))
}

func sortJob(rows int64) job {
	last := int64(math.MinInt64)
	return job{distinctRows(rows).Sort("key"), rows, func(c []*vec.Vector, row int) (int64, bool) {
		id, before := c[0].Int64s()[row], last
		last = c[1].Int64s()[row]
		return id, last >= before && holds(c[1], c[3], row, id) && c[2].Int64s()[row] == amountOf(id)
	}}
}

// groupJob has nine groups for every ten rows.
func groupJob(rows int64) job {
	groups := rows / 10 * 9
	frame := dataflow.From(table{rows, func(id int64) int64 { return id % groups }}).
		GroupBy("key, note").Agg("min(id) as id, count(*) as n, sum(amount) as amount")
	return job{frame, groups, func(c []*vec.Vector, row int) (int64, bool) {
		id := c[2].Int64s()[row]
		n := (rows-1-id)/groups + 1
		return id, holds(c[0], c[1], row, id) && c[3].Int64s()[row] == n && c[4].Int64s()[row] == n*amountOf(id)
	}}
}

// joinJob has two inputs of the full size, of which nine tenths of the rows have a partner.
func joinJob(rows int64) job {
	apart := rows / 10
	right := dataflow.From(table{rows, func(id int64) int64 { return id + apart }})
	frame := distinctRows(rows).Join(right, "key").Select("key, id, amount, note, id_right, amount_right, note_right")
	return job{frame, rows - apart, func(c []*vec.Vector, row int) (int64, bool) {
		id := c[1].Int64s()[row]
		return id - apart, holds(c[0], c[3], row, id) && holds(c[0], c[6], row, id) && c[4].Int64s()[row] == id-apart &&
			c[2].Int64s()[row] == amountOf(id) && c[5].Int64s()[row] == amountOf(id)
	}}
}

func windowJob(rows int64) job {
	next := int64(0)
	frame := distinctRows(rows).Derive("sum(amount) over (partition by amount order by id desc rows unbounded preceding) as rest")
	return job{frame, rows, func(c []*vec.Vector, row int) (int64, bool) {
		id := c[0].Int64s()[row]
		next++
		return id, id == next-1 && holds(c[1], c[3], row, id) && c[4].Int64s()[row] == amountOf(id)*((rows-1-id)/1000+1)
	}}
}

// quantileJob reads only numbers, so it takes more rows to have as many bytes.
func quantileJob(rows int64) job {
	rows *= rowBytes / 8
	return job{distinctRows(rows).Agg("median(id) as middle"), 1, func(c []*vec.Vector, row int) (int64, bool) {
		return 0, c[0].Float64s()[row] == float64(rows-1)/2
	}}
}

// run checks that the result has every right row once, and no other.
func (j job) run(ctx context.Context) error {
	seen, count := make([]uint64, j.rows/64+1), int64(0)
	var arena vec.Arena
	err := j.frame.Batches(ctx, func(batch *vec.Batch) error {
		arena.Reset()
		columns := batch.Flatten(&arena).Columns
		for row := range batch.Len {
			number, ok := j.check(columns, row)
			if count++; !ok || number < 0 || number >= j.rows || seen[number/64]>>(number%64)&1 != 0 {
				return fmt.Errorf("row %d of the result is wrong or repeated", count)
			}
			seen[number/64] |= 1 << (number % 64)
		}
		return nil
	})
	if err == nil && count != j.rows {
		err = fmt.Errorf("the result has %d rows, not %d", count, j.rows)
	}
	return err
}
