package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	noteBytes = 40
	// rowBytes is the data in one row: three numbers and the note.
	rowBytes   = 3*8 + noteBytes
	morselRows = 16 * vec.BatchRows
)

// table makes its rows as they are read, so that the input takes no memory and every answer is known.
// Row i has the id i, and the key, amount and note of the number that the table gives it.
type table struct {
	rows   int64
	number func(id int64) int64
}

// keyOf scatters numbers over all of int64. No two have the same key.
func keyOf(number int64) int64 {
	return int64(bits.RotateLeft64(uint64(number)*0x9e3779b97f4a7c15, 29) * 0xd6e8feb86659fd93)
}

func amountOf(number int64) int64 { return number % 1000 }

// appendNote appends text that differs with the number.
func appendNote(to []byte, number int64) []byte {
	word := uint64(keyOf(number))
	for range noteBytes / 8 {
		to = binary.LittleEndian.AppendUint64(to, word&0x0f0f0f0f0f0f0f0f+0x6161616161616161)
		word = bits.RotateLeft64(word, 4)
	}
	return to
}

func (t table) String() string { return fmt.Sprintf("%d generated rows", t.rows) }

func (t table) Schema() types.Schema {
	return types.Schema{
		{Name: "id", Type: types.Int64}, {Name: "key", Type: types.Int64},
		{Name: "amount", Type: types.Int64}, {Name: "note", Type: types.String},
	}
}

func (t table) Open(_ context.Context, request driver.Request) (driver.Scanner, error) {
	return &scanner{table: t, fields: request.Fields}, nil
}

type scanner struct {
	table
	fields  []int
	claimed atomic.Int64
}

func (s *scanner) NewReader() driver.Reader { return &reader{scanner: s} }
func (s *scanner) Close() error             { return nil }

type reader struct {
	*scanner
	morsel int64
	arena  vec.Arena
}

func (r *reader) Claim(context.Context) (int, error) {
	if r.morsel = r.claimed.Add(1) - 1; r.morsel*morselRows >= r.rows {
		return 0, io.EOF
	}
	return int(r.morsel), nil
}

func (r *reader) Read(_ context.Context, emit func(*vec.Batch) error) error {
	for from, end := r.morsel*morselRows, min(r.rows, (r.morsel+1)*morselRows); from < end; from += vec.BatchRows {
		r.arena.Reset()
		batch := &vec.Batch{Len: int(min(end-from, vec.BatchRows))}
		all := r.columns(from, batch.Len)
		for _, field := range r.fields {
			batch.Columns = append(batch.Columns, all[field])
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) columns(from int64, rows int) (all [4]*vec.Vector) {
	for i, field := range r.Schema() {
		all[i] = r.arena.New(field.Type, rows)
	}
	notes := vec.Alloc[byte](&r.arena, rows*noteBytes)[:0]
	for i := range rows {
		id := from + int64(i)
		number := r.number(id)
		all[0].Int64s()[i], all[1].Int64s()[i], all[2].Int64s()[i] = id, keyOf(number), amountOf(number)
		all[3].Spans()[i], notes = vec.NewSpan(len(notes), noteBytes), appendNote(notes, number)
	}
	all[3].Bytes = notes
	return all
}
