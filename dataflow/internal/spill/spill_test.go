package spill

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"reflect"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

var update = flag.Bool("update", false, "rewrite the sample stream")

// sample has every type in every form.
func sample() (types.Schema, *vec.Batch) {
	var schema types.Schema
	batch := &vec.Batch{Len: 3}
	for _, c := range []struct {
		t    types.Type
		a, b any
	}{
		{types.Bool, true, false},
		{types.Int32, int32(-1), int32(2)},
		{types.Float64, 1.5, -2.5},
		{types.Decimal(30, 2), types.Int128{Lo: 1, Hi: 2}, types.Int128{Lo: 3}},
		{types.Interval, types.Duration{Months: 1}, types.Duration{Micros: 2}},
		{types.String, "é", strings.Repeat("long ", 9)},
		{types.List(types.Binary), []any{[]byte{0}, nil}, []any{}},
		{types.Struct(types.Field{Name: "x", Type: types.List(types.Date)}), []any{[]any{int32(4)}}, []any{nil}},
	} {
		builder := vec.NewBuilder(c.t)
		builder.Append(c.a)
		builder.Append(c.b)
		coded := &vec.Vector{Type: c.t, Form: vec.Dictionary, Len: 3, Dict: builder.Finish(), Codes: []uint32{1, 0, 0}, Nulls: []bool{false, true, false}}
		for _, v := range []*vec.Vector{coded, coded.Flatten(nil), vec.Repeat(c.t, c.a, 3), vec.Repeat(c.t, nil, 3)} {
			schema, batch.Columns = append(schema, types.Field{Type: c.t}), append(batch.Columns, v)
		}
	}
	return schema, batch
}

func valuesOf(batch *vec.Batch) (values []any) {
	for _, v := range batch.Columns {
		for row := range batch.Len {
			values = append(values, v.Value(row))
		}
	}
	return values
}

func decodeAll(stream []byte, schema types.Schema) (values []any, err error) {
	for decoder := NewDecoder(bytes.NewReader(stream), schema); ; {
		batch, err := decoder.Decode()
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return nil, err
		}
		values = append(values, valuesOf(batch)...)
	}
}

func TestStream(t *testing.T) {
	const path = "testdata/version1.rows"
	schema, batch := sample()
	var stream bytes.Buffer
	encoder, tail := NewEncoder(&stream, schema), batch.Slice(nil, 2, 3)
	if err := errors.Join(encoder.Encode(batch), encoder.Encode(batch.Slice(nil, 0, 0)), encoder.Encode(tail), encoder.Close()); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, stream.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, whole := range [][]byte{stream.Bytes(), stored} {
		if got, err := decodeAll(whole, schema); err != nil || !reflect.DeepEqual(got, append(valuesOf(batch), valuesOf(tail)...)) {
			t.Fatalf("got %v, error %v", got, err)
		}
	}
	if _, err := decodeAll(stored, schema[1:]); !errors.Is(err, ErrDamaged) {
		t.Errorf("other types gave the error %v", err)
	}
	for at := 0; at < len(stored); at += 1 + at/64 {
		changed := bytes.Clone(stored)
		changed[at] ^= 0x40
		for _, damaged := range [][]byte{changed, stored[:at]} {
			if _, err := decodeAll(damaged, schema); !errors.Is(err, ErrDamaged) {
				t.Fatalf("damage at byte %d gave the error %v", at, err)
			}
		}
	}
}

type fullDisk struct{ disk }

func (fullDisk) WriteAt([]byte, int64) (int, error) {
	return 0, &fs.PathError{Op: "write", Path: "nameless", Err: syscall.ENOSPC}
}

func TestFileIsPrivateAndExplainsAFullDisk(t *testing.T) {
	dir := t.TempDir()
	budget := NewBudget(driver.Settings{SpillDir: dir}, false)
	defer budget.Close()
	file, batch := budget.NewAccount().NewFile([]types.Type{types.Int64}), &vec.Batch{Len: 1, Columns: []*vec.Vector{vec.Of(types.Int64, []int64{7})}}
	chunk, err := file.Spill(batch, 0)
	if err != nil {
		t.Fatal(err)
	}
	if back, err := chunk.Load(new(vec.Arena)); err != nil || !reflect.DeepEqual(valuesOf(back), valuesOf(batch)) {
		t.Fatalf("read back %v, error %v", back, err)
	}
	if runtime.GOOS != "windows" {
		info, err := file.disk.(*os.File).Stat()
		if names, _ := os.ReadDir(dir); err != nil || len(names) > 0 || info.Mode().Perm() != 0o600 {
			t.Errorf("the folder holds %v, the file is %v, error %v", names, info, err)
		}
	}
	file.disk = fullDisk{file.disk}
	if _, err := file.Write(batch); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), dir) {
		t.Errorf("the error is %v", err)
	}
}

func TestClosingABudgetFreesEverything(t *testing.T) {
	before := inUse.Load()
	budget := NewBudget(driver.Settings{Memory: 64 << 20}, false)
	first, second := budget.NewAccount(), budget.NewAccount()
	region := first.NewRegion()
	var values []int64
	for i := range int64(1 << 20) {
		values = append(Room(region, values, 1), i)
	}
	if values[12345] != 12345 || first.Held() > 9<<20 || second.Allowance() > 28<<20 {
		t.Errorf("8 MB of values hold %d bytes, and leave another step %d", first.Held(), second.Allowance())
	}
	if budget.Close(); inUse.Load() != before || blocks.lent != 0 {
		t.Errorf("%d bytes are in use and %d are lent", inUse.Load()-before, blocks.lent)
	}
}
