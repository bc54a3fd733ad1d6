package sqltest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dataflow"
)

const (
	queriesPerSeed = 50
	mostFailures   = 12
)

// dialects matches a part of a query that is written in two ways, because of a difference that docs/sql.md lists.
var dialects = regexp.MustCompile(`«([^«»¦]*)¦([^«»]*)»`)

func either(ours, duckDB string) string { return "«" + ours + "¦" + duckDB + "»" }

func spelled(query string) (ours, duckDB string) {
	for ours, duckDB = query, query; strings.Contains(ours, "«") || strings.Contains(duckDB, "«"); {
		ours, duckDB = dialects.ReplaceAllString(ours, "$1"), dialects.ReplaceAllString(duckDB, "$2")
	}
	return ours, duckDB
}

func numberFromEnv(t *testing.T, name string, otherwise int) int {
	if os.Getenv(name) == "" {
		return otherwise
	}
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

// tally counts the outcomes of random queries.
type tally struct {
	agreed, withRows, outOfRange, unjudged, failed int
}

func TestRandomQueriesAgreeWithDuckDB(t *testing.T) {
	wanted, judge, spillDir := numberFromEnv(t, "ROWMILL_QUERIES", 600), startOracle(t), t.TempDir()
	var count tally
	for seed := numberFromEnv(t, "ROWMILL_SEED", 1); count.agreed+count.failed < wanted && count.failed < mostFailures; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
		tables, largest := g.load(t, judge)
		if query := os.Getenv("ROWMILL_QUERY"); query != "" {
			for _, under := range settings {
				t.Log(under.name, count.compare(under.context(t.Context(), spillDir), judge, tables, query, false))
			}
			t.Log("\n", dataflow.SQL(t.Context(), query, tables).Explain())
			return
		}
		for i := range queriesPerSeed {
			under := settings[(seed+i)%len(settings)]
			if largest > smallRows {
				under = under.forLargeTables()
			}
			query, ordered := g.statement()
			if fault := count.compare(under.context(t.Context(), spillDir), judge, tables, query, ordered); fault != "" {
				ours, _ := spelled(query)
				t.Errorf("seed %d, query %d, %s:\n%s\n%s", seed, i, under.name, ours, fault)
				count.failed++
			}
		}
		if count.outOfRange+count.unjudged > count.agreed/10+queriesPerSeed {
			t.Fatalf("too many queries have no answer to compare: %+v", count)
		}
	}
	t.Logf("%+v", count)
}

// outOfRange matches the errors that depend on the width of a type, or on which rows an expression meets.
var outOfRange = regexp.MustCompile(`(?i)overflow|out of range|does not fit`)

func (count *tally) compare(ctx context.Context, judge *oracle, tables dataflow.Tables, query string, ordered bool) (fault string) {
	defer func() {
		if cause := recover(); cause != nil {
			fault = fmt.Sprint("panic: ", cause)
		}
	}()
	ours, theirs := spelled(query)
	got, err := collect(ctx, dataflow.SQL(ctx, ours, tables))
	switch {
	case err != nil && outOfRange.MatchString(err.Error()) && !strings.Contains(err.Error(), "runtime error"):
		count.outOfRange++
		return ""
	case err != nil:
		return err.Error()
	}
	want, err := judge.run(theirs)
	if err != nil {
		judge.t.Logf("DuckDB cannot judge: %.200s", err)
		count.unjudged++
		return ""
	}
	if fault = difference(got, want, ordered); fault == "" {
		count.agreed++
		count.withRows += min(len(got.rows), 1)
	}
	return fault
}
