package fn_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/fn"
)

var update = flag.Bool("update", false, "rewrite the function reference")

const (
	referencePath = "../../../docs/functions.md"
	// What follows this line in the reference is generated.
	referenceMark = "<!-- The rest of this page is written by: go generate ./dataflow/internal/fn -->\n"
)

func TestReferenceIsCurrent(t *testing.T) {
	saved, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(saved), referenceMark)
	page := introduction + referenceMark
	var family fn.Family
	for _, f := range fn.All() {
		if f.Family != family {
			family = f.Family
			page += fmt.Sprintf("\n## %s\n\n| Call | Meaning | Example | Result |\n|---|---|---|---|\n", family)
		}
		doc := strings.NewReplacer("$", `\$`, "*", `\*`, `\`, `\\`).Replace(f.Doc)
		if len(f.Aliases) > 0 {
			doc += " Also `" + strings.Join(f.Aliases, "`, `") + "`."
		}
		cells := []string{"`" + f.Signature + "`", doc, "`" + f.Example + "`", "`" + f.Result + "`"}
		for _, cell := range cells {
			page += "| " + strings.ReplaceAll(cell, "|", `\|`) + " "
		}
		page += "|\n"
	}
	if *update {
		err = os.WriteFile(referencePath, []byte(page), 0o644)
	} else if page != string(saved) {
		t.Error("docs/functions.md is out of date; run go generate ./dataflow/internal/fn")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// answer returns the first column of a query as text, with commas between the rows.
func answer(t *testing.T, query string) (string, error) {
	table, err := dataflow.SQL(t.Context(), query).Collect(t.Context())
	if err != nil {
		return "", err
	}
	column := table.Column(0)
	rows := make([]string, column.Len)
	for i := range rows {
		rows[i] = string(convert.AppendText(nil, column, i))
	}
	return strings.Join(rows, ", "), nil
}

func TestExamplesGiveTheirResults(t *testing.T) {
	for _, f := range fn.All() {
		query := "select " + f.Example
		if f.Family == fn.Aggregates || f.Family == fn.Windows {
			query += " from (values (1), (2), (2), (7)) t(x)"
		}
		if got, err := answer(t, query); err != nil || got != f.Result {
			t.Errorf("%s gives %s, not %s: %v", f.Example, got, f.Result, err)
		}
	}
}
