package plotting_test

import (
	"context"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"html"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/plotting"
)

var update = flag.Bool("update", false, "rewrite the pictures in docs/charts")

var (
	flights = dataSet("flights", "year, month, day, hour, origin, carrier, air_time, dep_delay, arr_delay")
	weather = dataSet("weather", "origin, month, temp, dewp")
	rows    = dataflow.FromRows
)

func dataSet(name, columns string) func() *dataflow.Frame {
	return sync.OnceValue(func() *dataflow.Frame {
		ctx := context.Background()
		return files.CSV(ctx, "../notebooks/data/"+name+".csv.gz").Select(columns).Cache(ctx)
	})
}

// show prints a chart's text, and a complaint if its picture is not the documented one.
func show(name string, chart *plotting.Chart) {
	bundle, err := chart.MIMEBundle(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(bundle["text/plain"])
	path, svg := filepath.Join("..", "docs", "charts", name+".svg"), bundle["image/svg+xml"].(string)
	if *update {
		if err := os.WriteFile(path, []byte(svg), 0o644); err != nil {
			fmt.Println(err)
		}
	}
	if stored, err := os.ReadFile(path); err != nil || !samePicture(string(stored), svg) {
		fmt.Printf("the picture is not %s; if that is meant, run: go test ./plotting -update\n", path)
	}
}

var coordinate = regexp.MustCompile(`-?\d+(\.\d+)?`)

// samePicture allows the last digit of a coordinate to differ, as it may between processors.
func samePicture(a, b string) bool {
	return coordinate.ReplaceAllString(a, "") == coordinate.ReplaceAllString(b, "") &&
		slices.EqualFunc(coordinate.FindAllString(a, -1), coordinate.FindAllString(b, -1), func(x, y string) bool {
			p, _ := strconv.ParseFloat(x, 64)
			q, _ := strconv.ParseFloat(y, 64)
			return math.Abs(p-q) < 0.11
		})
}

// shown is a chart as a reader meets it.
type shown struct {
	text, page, svg string
	// labels are the texts in the picture, and tips those under the pointer.
	labels, tips []string
}

var markTitle = regexp.MustCompile(`class="rowmill-mark[^>]* title="([^"]*)"`)

func render(t *testing.T, chart *plotting.Chart) shown {
	t.Helper()
	bundle, err := chart.MIMEBundle(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	s := shown{text: bundle["text/plain"].(string), page: bundle["text/html"].(string), svg: bundle["image/svg+xml"].(string)}
	for decoder := xml.NewDecoder(strings.NewReader(s.svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatalf("the SVG is not well formed: %v", err)
		}
		switch token := token.(type) {
		case xml.CharData:
			s.labels = append(s.labels, string(token))
		case xml.StartElement:
			for _, a := range token.Attr {
				if a.Name.Local != "aria-label" && a.Name.Local != "href" && (strings.Contains(a.Value, "NaN") || strings.Contains(a.Value, "Inf")) {
					t.Fatalf("the SVG has %s=%.80q", a.Name.Local, a.Value)
				}
			}
		}
	}
	for _, match := range markTitle.FindAllStringSubmatch(s.page, -1) {
		s.tips = append(s.tips, html.UnescapeString(match[1]))
	}
	return s
}

// wantLabels checks that the picture has these texts, next to each other and in this order.
func (s shown) wantLabels(t *testing.T, labels ...string) {
	t.Helper()
	if !strings.Contains("|"+strings.Join(s.labels, "|")+"|", "|"+strings.Join(labels, "|")+"|") {
		t.Errorf("the picture lacks %q among %q", labels, s.labels)
	}
}

func (s shown) wantNote(t *testing.T, note string) {
	t.Helper()
	if !strings.Contains(s.text, note) {
		t.Errorf("the text lacks %q:\n%s", note, s.text)
	}
	s.wantLabels(t, note)
}

// wantData compares a chart's data with a header and rows, whose values are set apart by commas.
func wantData(t *testing.T, chart *plotting.Chart, lines ...string) {
	t.Helper()
	table, err := chart.Data().Collect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := []string{strings.Join(table.Schema.Names(), ",")}
	for _, batch := range table.Batches {
		for row := range batch.Len {
			values := make([]string, len(batch.Columns))
			for i, column := range batch.Columns {
				if !column.IsNull(row) {
					values[i] = strings.TrimSuffix(string(convert.AppendText(nil, column, row)), ".0")
				}
			}
			got = append(got, strings.Join(values, ","))
		}
	}
	if !slices.Equal(got, lines) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(lines, "\n"))
	}
}

func column(t *testing.T, chart *plotting.Chart, name string) []float64 {
	t.Helper()
	var values []float64
	if err := chart.Data().ToSlice(t.Context(), name, &values); err != nil {
		t.Fatal(err)
	}
	return values
}

func sample(t *testing.T, name string) *dataflow.Frame {
	return files.CSV(t.Context(), filepath.Join("testdata", name))
}
