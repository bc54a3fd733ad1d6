package learn_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/learn"
	"github.com/rowmill/rowmill/install/testenv"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func reference(t *testing.T, ask map[string]any) (answer map[string][]float64) {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, "python"), "testdata/reference.py")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(must(json.Marshal(ask))), t.Output()
	if err := json.Unmarshal(must(cmd.Output()), &answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

func column[T any](t *testing.T, frame *dataflow.Frame, expression string) (values []T) {
	t.Helper()
	if err := frame.ToSlice(ctx, expression, &values); err != nil {
		t.Fatal(err)
	}
	return values
}

func wantClose(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if len(want) == 0 || !floats.EqualApprox(got, want, 1e-7) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestKMeansAgreesWithScikitLearn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var points [][]float64
	var x, y []float64
	for i := range 600 {
		x, y = append(x, float64(i%3)*5+random.NormFloat64()), append(y, 1000*(float64(i%2)*6+random.NormFloat64()))
		points = append(points, []float64{x[i], y[i]})
	}
	frame := dataflow.FromColumns("x", x, "y", y)
	clusters := must(learn.KMeans(ctx, frame, "x, y", 6, learn.Seed(3), learn.Starts(10)))
	want := reference(t, map[string]any{"points": points, "k": 6})
	wantClose(t, "inertia", []float64{clusters.Inertia}, want["inertia"])
	pairs := dataflow.FromColumns("ours", column[int](t, clusters.Label(frame), "cluster"), "theirs", want["labels"])
	if n := must(pairs.Distinct("").Count(ctx)); n != 6 {
		t.Errorf("the labels pair up in %d ways, not 6", n)
	}
	means := clusters.Label(frame).GroupBy("cluster").Agg("avg(y) as y").Sort("cluster")
	wantClose(t, "prototypes", column[float64](t, clusters.Prototypes(), "y"), column[float64](t, means, "y"))

	if shuffled := must(learn.KMeans(ctx, frame.Randomize(), "*", 6, learn.Seed(3), learn.Starts(10))); !reflect.DeepEqual(shuffled, clusters) {
		t.Error("the order of the rows changed the model")
	}
	path := filepath.Join(t.TempDir(), "model.json")
	if err := clusters.Save(ctx, path); err != nil || !reflect.DeepEqual(must(learn.LoadClusters(ctx, path)), clusters) {
		t.Errorf("the model did not come back whole: %v", err)
	}
}

func TestAutoregressionAgreesWithStatsmodels(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values, noise := make([]float64, 500), 0.0
	for i := range values {
		noise = 0.7*noise + random.NormFloat64()
		values[i] = 50 + 10*math.Sin(float64(i)*math.Pi/12) + noise
	}
	frame := dataflow.FromColumns("v", values).Index("t").Randomize()
	for _, season := range []int{0, 24} {
		want := reference(t, map[string]any{"values": values, "season": season, "lags": 5})
		path := filepath.Join(t.TempDir(), "model.json")
		if err := must(learn.Autoregress(ctx, frame, "t", "v", learn.Lags(5), learn.Season(season))).Save(ctx, path); err != nil {
			t.Fatal(err)
		}
		model := must(learn.LoadAutoregression(ctx, path))
		wantClose(t, "coefficients", model.Fits[0].Coefficients, want["coefficients"])
		for _, score := range []string{"mae", "rmse", "mape", "baseline_mae"} {
			wantClose(t, score, column[float64](t, model.Scores(), score), want[score])
		}
		wantClose(t, "forecast", column[float64](t, model.Forecast(30), "forecast"), want["forecast"])
		wantClose(t, "first held-out time", column[float64](t, model.Predictions().Limit(1), "t"), []float64{401})
		wantClose(t, "correlation", column[float64](t, learn.Autocorrelation(ctx, frame, "t", "v", learn.Lags(5)), "correlation"), want["correlation"])
	}
}

func TestModelsOfFormatVersion1StillOpen(t *testing.T) {
	clusters := must(learn.LoadClusters(ctx, "testdata/clusters-v1.json"))
	labels := column[any](t, clusters.Label(dataflow.FromColumns("x", []any{7, nil, 15})), "cluster")
	forecast := must(learn.LoadAutoregression(ctx, "testdata/autoregression-v1.json")).Forecast(2)
	got := fmt.Sprint(labels, column[string](t, forecast, "concat_ws(' ', shop + 1, month, forecast)"))
	if want := "[0 <nil> 1] [8 2011-01-01 6.0 8 2011-02-01 4.0]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMonthlyAndFlatSeries(t *testing.T) {
	months := dataflow.SQL(ctx, "select date(date '2009-07-01' + interval '1 month' * n) as m, 3.0 as v from range(18) t(n)")
	forecast := must(learn.Autoregress(ctx, months, "m", "v", learn.Lags(3))).Forecast(2)
	if got := fmt.Sprint(column[string](t, forecast, "concat_ws(' ', m, round(forecast, 6))")); got != "[2011-01-01 3.0 2011-02-01 3.0]" {
		t.Errorf("got %s", got)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	series := dataflow.SQL(ctx, "select 'a' as k, date(date '2020-01-01' + interval '1 day' * n) as d, n % 2 as v from range(40) t(n)")
	autoregress := func(frame *dataflow.Frame) error {
		_, err := learn.Autoregress(ctx, frame, "d", "v", learn.By("k"))
		return err
	}
	kmeans := func(features string, k int) error {
		_, err := learn.KMeans(ctx, series, features, k)
		return err
	}
	_, wrongKind := learn.LoadClusters(ctx, "testdata/autoregression-v1.json")
	for want, err := range map[string]error{
		"between 2020-01-09 and 2020-01-11":       autoregress(series.Filter("d <> '2020-01-10'")),
		"between 2020-01-01 and 2020-01-01":       autoregress(series.Union(series)),
		"the series a has 16 points to train on":  autoregress(series.Limit(20)),
		"no finite value at 2020-01-02":           autoregress(series.Derive("nullif(v, 1) as v")),
		"k is 3, but there are only 2 distinct":   kmeans("v", 3),
		`the column "k" is string, not a number`:  kmeans("k", 1),
		`no column "w"`:                           kmeans("w", 1),
		`it holds "rowmill autoregression", not `: wrongKind,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
