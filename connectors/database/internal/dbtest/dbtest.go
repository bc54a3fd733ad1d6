// Package dbtest checks that a database gives the same answers as the local engine. Any server can be plugged in.
package dbtest

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Suite is the checks for one open database. They make tables whose names start with check_.
type Suite struct {
	DB *database.DB
	// Slow says that each query is costly, so that rows on which a function fails are not tried one by one.
	Slow bool
	// Pipelines is how many random pipelines are run. ROWMILL_PIPELINES overrides it, and ROWMILL_SEED says where to start.
	Pipelines int
	// Unfit, unless nil, says that the route cannot carry a value, which is given as the class of its type and its text.
	Unfit func(class, text string) bool
}

// Run runs every check.
func (s Suite) Run(t *testing.T) {
	if err := s.DB.Err(); err != nil {
		t.Fatal(err)
	}
	t.Run("Types", s.Types)
	t.Run("Functions", s.Functions)
	t.Run("Pipelines", s.RandomPipelines)
	t.Run("Loads", s.Loads)
	t.Run("Hostile", s.Hostile)
}

func (s Suite) dialect(t *testing.T) *dialect.Dialect {
	d, err := dialect.Named(s.DB.Dialect())
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func (s Suite) load(t *testing.T, name string, frame *dataflow.Frame) *dataflow.Frame {
	t.Helper()
	table := s.DB.Load(t.Context(), name, frame, database.Replace())
	if err := table.Err(); err != nil {
		t.Fatal(err)
	}
	return table
}

func fromEnvironment(name string, otherwise int) int {
	if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return n
	}
	return otherwise
}

// Rows runs a frame, and returns each row as text with | between the values.
func Rows(t testing.TB, frame *dataflow.Frame) []string {
	t.Helper()
	rows, err := collect(t, frame)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// Expect fails the test unless the frame has these rows, in this order.
func Expect(t testing.TB, frame *dataflow.Frame, want ...string) {
	t.Helper()
	if difference := differ(Rows(t, frame), want, exactly); difference != "" {
		t.Error(difference)
	}
}

// How far floats may differ. Sums may be taken in any order, and so differ in the last digits.
const exactly, summed = 0.0, 1e-9

func collect(t testing.TB, frame *dataflow.Frame) ([]string, error) {
	table, err := frame.Collect(t.Context())
	if err != nil {
		return nil, err
	}
	var rows []string
	for _, batch := range table.Batches {
		for row := range batch.Len {
			cells := make([]string, len(batch.Columns))
			for i, column := range batch.Columns {
				cells[i] = cell(column, row)
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
	}
	return rows, nil
}

func cell(column *vec.Vector, row int) string {
	switch value := column.Value(row).(type) {
	case nil:
		return "∅"
	case float32:
		if value == 0 {
			return "0"
		}
	case float64:
		if value == 0 { // −0 equals 0
			return "0"
		}
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return string(convert.AppendText(nil, column, row))
}

// differ describes the first difference, or returns "".
func differ(got, want []string, tolerance float64) string {
	near := func(a, b string) bool {
		x, xErr := strconv.ParseFloat(a, 64)
		y, yErr := strconv.ParseFloat(b, 64)
		return a == b || xErr == nil && yErr == nil && math.Abs(x-y) < tolerance*max(1, math.Abs(y))
	}
	for i := range min(len(got), len(want)) {
		if !slices.EqualFunc(strings.Split(got[i], "|"), strings.Split(want[i], "|"), near) {
			return fmt.Sprintf("row %d of %d (want %d):\n got %.400q\nwant %.400q", i+1, len(got), len(want), got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Sprintf("got %d rows, want %d", len(got), len(want))
	}
	return ""
}
