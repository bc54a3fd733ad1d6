package sqltest

import (
	"context"
	"flag"
	"os"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/rowmill/rowmill/dataflow"
)

// session runs the commands of one transcript.
type session struct {
	// ctx gives way to large once a large table is made.
	ctx, large context.Context
	tables     dataflow.Tables
	// plain says that the setting is the default one, under which alone plans and the rows in errors are fixed.
	plain bool
	// judge, unless nil, must agree with each result.
	judge *oracle
}

func (s *session) run(t *testing.T, d *datadriven.TestData) string {
	if d.HasArg("large") {
		s.ctx = s.large
	}
	f := dataflow.SQL(s.ctx, d.Input, s.tables)
	switch d.Cmd {
	case "table":
		var name string
		d.ScanArgs(t, "name", &name)
		if f = f.Cache(s.ctx); f.Err() != nil {
			d.Fatalf(t, "%v", f.Err())
		}
		if s.tables[name] = f; s.judge != nil {
			s.judge.create(name, d.Input)
		}
		return ""
	case "query":
		return s.query(t, d, f)
	case "error":
		_, err := f.Collect(s.ctx)
		if err == nil {
			return "no error"
		} else if s.plain {
			return err.Error()
		}
	case "plan":
		if s.plain {
			return f.Explain().String()
		}
	default:
		d.Fatalf(t, "unknown command %s", d.Cmd)
	}
	return d.Expected
}

func (s *session) query(t *testing.T, d *datadriven.TestData, f *dataflow.Frame) string {
	got, err := collect(s.ctx, f)
	if err != nil {
		t.Errorf("%s: %v", d.Pos, err)
		return d.Expected
	}
	if s.judge != nil && !d.HasArg("own") {
		if want, err := s.judge.run(d.Input); err != nil {
			t.Errorf("%s: DuckDB: %v", d.Pos, err)
		} else if differs := difference(got, want, d.HasArg("ordered")); differs != "" {
			t.Errorf("%s: %s", d.Pos, differs)
		}
	}
	if !d.HasArg("ordered") {
		got = got.sorted()
	}
	return got.String()
}

func runCorpus(t *testing.T, under setting, judge *oracle) {
	spillDir := t.TempDir()
	datadriven.Walk(t, "testdata/corpus", func(t *testing.T, path string) {
		s := session{ctx: under.context(t.Context(), spillDir), tables: dataflow.Tables{}, plain: under == settings[0], judge: judge}
		s.large = under.forLargeTables().context(t.Context(), spillDir)
		datadriven.RunTest(t, path, s.run)
	})
	if left, _ := os.ReadDir(spillDir); len(left) > 0 {
		t.Errorf("%s was left in the spill folder", left[0].Name())
	}
}

func TestCorpus(t *testing.T) {
	for _, under := range settings {
		t.Run(under.name, func(t *testing.T) { runCorpus(t, under, nil) })
		if flag.Lookup("rewrite").Value.String() == "true" {
			break
		}
	}
}

func TestCorpusAgreesWithDuckDB(t *testing.T) { runCorpus(t, settings[0], startOracle(t)) }
