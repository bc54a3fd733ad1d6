package main

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/install/testenv"
)

const (
	largeRows = 10_000_000
	smallRows = 1000
	smallRuns = 200
)

// The routes to rowmill. Through a cell, the peers too are asked in a cell of their own kernel.
const (
	viaSQL   = "sql"
	viaVerbs = "go"
	viaCell  = "cell"
)

// suite is some cases over one set of data. The peers get it as JSON.
type suite struct {
	Name string
	// Data names the generator in generate.py, and Rows is its size.
	Data string
	Rows int
	// Tables are loaded into memory, from <name>.parquet, before the clock starts.
	Tables []string
	Cases  []benchCase
	// Route is the interface through which rowmill is asked. It is SQL if empty.
	Route string
	// Memory, unless 0, is the budget in bytes of the engines that have one.
	Memory int64
	Dir    string
	Runs   int
	// write, unless nil, makes the data in the current folder in the place of generate.py.
	write func(ctx context.Context, rows int) error
}

// benchCase is one question. File names in it are relative to the suite's folder.
type benchCase struct {
	Name string
	// SQL serves both rowmill and DuckDB, unless DuckSQL is set. Without SQL, rowmill runs verbs.
	SQL, DuckSQL string
	// Ordered names a column of the result whose order is part of the answer.
	Ordered string
	verbs   func(ctx context.Context, t tables) *dataflow.Frame
}

type tables map[string]*dataflow.Frame

func suites() []suite {
	groupTables, joinTables := []string{"x"}, []string{"x", "small", "medium", "big"}
	large := []suite{
		{Name: "group", Data: "group", Tables: groupTables, Cases: groupCases},
		{Name: "join", Data: "join", Tables: joinTables, Cases: joinCases},
		{Name: "operators", Data: "events", Tables: []string{"events"}, Cases: operatorCases},
		{Name: "files", Data: "events", Cases: append(fileCases("csv"), fileCases("parquet")...)},
	}
	all := []suite{
		{Name: "meters", Data: "meters", Rows: meterRows, Cases: []benchCase{keyFiguresCase()}, Memory: 2e9, write: writeMeters},
		{Name: "meters-sort", Data: "meters", Rows: meterRows, Cases: []benchCase{sortByTimeCase}, write: writeMeters},
		{Name: "flights", Data: "flights", Rows: 336_776, Cases: []benchCase{flightsCase("flights.csv"), flightsCase("flights.csv.gz")}},
		{Name: "flights-30M", Data: "flights", Rows: 30_000_000, Cases: []benchCase{flightsCase("flights.csv")}},
	}
	for _, s := range large {
		s.Rows = largeRows
		all = append(all, s)
		if s.Name == "group" || s.Name == "join" {
			all = append(all, s.variant("nulls"), s.variant("skewed"))
		}
	}
	for _, s := range large {
		s.Rows = smallRows
		for _, route := range []string{viaSQL, viaVerbs, viaCell} {
			small := s
			small.Name, small.Route = "small-"+route+"-"+s.Name, route
			all = append(all, small)
		}
	}
	return all
}

func (s suite) variant(kind string) suite {
	s.Name, s.Data = s.Name+"-"+kind, s.Data+"-"+kind
	return s
}

// generate makes the suite's data, unless an earlier run has.
func (s suite) generate() error {
	if err := os.Chdir(s.Dir); err != nil {
		return err
	}
	if _, err := os.Stat("complete"); err == nil {
		return nil
	}
	var err error
	if s.write != nil {
		err = s.write(context.Background(), s.Rows)
	} else {
		err = harness.Python("engine/generate.py", s.Data, strconv.Itoa(s.Rows), filepath.Join(testenv.Root(), "notebooks", "data")).Run()
	}
	if err != nil {
		return err
	}
	return os.WriteFile("complete", nil, 0o600)
}
