package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rowmill/rowmill/dataflow"
)

const autoregressionKind = "rowmill autoregression"

// Autoregression is a fitted model for each of some series, which predicts a value from those before it.
type Autoregression struct {
	Layout
	Lags int `json:"lags"`
	// Season is the number of points in the season that was removed, or 0.
	Season int   `json:"season"`
	Fits   []Fit `json:"fits"`
}

// Fit is the model of one series.
type Fit struct {
	Timeline
	// Coefficients are the intercept, then the weights of the values 1, 2, … steps back.
	Coefficients []float64 `json:"coefficients"`
	// Recent is the end of the series: the points that were held out, and the Lags + Season before them.
	Recent []float64 `json:"recent"`
}

// SeriesOption adjusts Autoregress or Autocorrelation.
type SeriesOption func(*seriesSettings)

type seriesSettings struct {
	keys         string
	lags, season int
	trainShare   float64
}

// By treats the rows of each value of the listed columns as a series of their own.
func By(keys string) SeriesOption { return func(s *seriesSettings) { s.keys = keys } }

// Lags sets how many steps back to look, instead of 10.
func Lags(count int) SeriesOption { return func(s *seriesSettings) { s.lags = count } }

// Season removes a season of that many points, as x(t) - x(t-s), and adds it back to predictions.
func Season(points int) SeriesOption { return func(s *seriesSettings) { s.season = points } }

// TrainShare fits on that share of each series from its start, instead of 0.8. The rest is held out for Scores.
func TrainShare(share float64) SeriesOption { return func(s *seriesSettings) { s.trainShare = share } }

func seriesSettingsOf(options []SeriesOption) (seriesSettings, error) {
	s := seriesSettings{lags: 10, trainShare: 0.8}
	for _, option := range options {
		option(&s)
	}
	if s.lags < 1 || s.season < 0 || !(s.trainShare > 0 && s.trainShare <= 1) {
		return s, errors.New("it needs Lags of at least 1, a Season that is not negative, and a TrainShare above 0 and at most 1")
	}
	return s, nil
}

// Autoregress regresses the column value on its own earlier values, by least squares with an intercept.
// The column time must step evenly, by a fixed amount or by calendar months, with no gap.
func Autoregress(ctx context.Context, frame *dataflow.Frame, time, value string, options ...SeriesOption) (*Autoregression, error) {
	a := &Autoregression{}
	err := eachSeries(ctx, frame, time, value, options, &a.Layout, func(s series, settings seriesSettings) error {
		a.Lags, a.Season = settings.lags, settings.season
		trained := int(settings.trainShare * float64(len(s.values)))
		if needed := a.history() + a.Lags + 1; trained < needed {
			return fmt.Errorf("%s has %d points to train on, and needs %d", s.Timeline, trained, needed)
		}
		coefficients, err := a.solve(s.values[:trained])
		a.Fits = append(a.Fits, Fit{s.Timeline, coefficients, slices.Clone(s.values[trained-a.history():])})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("Autoregress: %w", err)
	}
	return a, nil
}

func eachSeries(ctx context.Context, frame *dataflow.Frame, time, value string, options []SeriesOption,
	layout *Layout, use func(series, seriesSettings) error,
) error {
	settings, err := seriesSettingsOf(options)
	if err != nil {
		return err
	}
	var all []series
	if *layout, all, err = readSeries(ctx, frame, time, value, settings.keys); err == nil && len(all) == 0 {
		err = errors.New("the frame has no rows")
	}
	for _, s := range all {
		if err := errors.Join(ctx.Err(), use(s, settings)); err != nil {
			return err
		}
	}
	return err
}

// history is the number of earlier points that one prediction reads.
func (a *Autoregression) history() int { return a.Lags + a.Season }

func (a *Autoregression) seasonal(values []float64, t int) float64 {
	if a.Season == 0 {
		return 0
	}
	return values[t-a.Season]
}

// regressors fills row with 1 and the adjusted values before t.
func (a *Autoregression) regressors(row, values []float64, t int) []float64 {
	row[0] = 1
	for lag := 1; lag <= a.Lags; lag++ {
		row[lag] = values[t-lag] - a.seasonal(values, t-lag)
	}
	return row
}

// solve uses the singular value decomposition, which also serves a flat series, whose lags repeat each other.
func (a *Autoregression) solve(values []float64) ([]float64, error) {
	rows := len(values) - a.history()
	x, y := mat.NewDense(rows, a.Lags+1, nil), mat.NewVecDense(rows, nil)
	for i := range rows {
		t := i + a.history()
		a.regressors(x.RawRowView(i), values, t)
		y.SetVec(i, values[t]-a.seasonal(values, t))
	}
	var svd mat.SVD
	if !svd.Factorize(x, mat.SVDThin) {
		return nil, errors.New("the least squares did not converge")
	}
	var coefficients mat.VecDense
	svd.SolveVecTo(&coefficients, y, svd.Rank(1e-15))
	return coefficients.RawVector().Data, nil
}

func (a *Autoregression) predict(fit Fit, values []float64, t int) float64 {
	return floats.Dot(fit.Coefficients, a.regressors(make([]float64, a.Lags+1), values, t)) + a.seasonal(values, t)
}

// Predictions gives each held-out point: the keys, the time, actual, predicted from the true values before it,
// and baseline, which repeats the last season or, without one, the last value.
func (a *Autoregression) Predictions() *dataflow.Frame {
	r := report{layout: a.Layout, columns: "actual float64, predicted float64, baseline float64"}
	a.eachHeldOut(func(fit Fit, time int64, actual, predicted, baseline float64) {
		r.add(fit.Timeline, time, actual, predicted, baseline)
	}, a.Fits...)
	return r.frame(true)
}

func (a *Autoregression) eachHeldOut(visit func(fit Fit, time int64, actual, predicted, baseline float64), fits ...Fit) {
	for _, fit := range fits {
		for t := a.history(); t < len(fit.Recent); t++ {
			time := fit.at(fit.Points - len(fit.Recent) + t)
			visit(fit, time, fit.Recent[t], a.predict(fit, fit.Recent, t), fit.Recent[t-max(a.Season, 1)])
		}
	}
}

// Scores gives the errors of Predictions for each series: mae, rmse and mape, and the same for the baseline.
// mape is a percentage, over the points that are not zero.
func (a *Autoregression) Scores() *dataflow.Frame {
	r := report{layout: a.Layout, columns: "mae float64, rmse float64, mape float64, " +
		"baseline_mae float64, baseline_rmse float64, baseline_mape float64"}
	for _, fit := range a.Fits {
		var model, baseline misses
		a.eachHeldOut(func(_ Fit, _ int64, actual, predicted, repeated float64) {
			model.add(actual, predicted)
			baseline.add(actual, repeated)
		}, fit)
		r.add(fit.Timeline, append(model.scores(), baseline.scores()...)...)
	}
	return r.frame(false)
}

type misses struct{ absolute, percent []float64 }

func (m *misses) add(actual, predicted float64) {
	m.absolute = append(m.absolute, math.Abs(actual-predicted))
	if actual != 0 {
		m.percent = append(m.percent, 100*math.Abs((actual-predicted)/actual))
	}
}

func (m *misses) scores() []any {
	scores := make([]any, 3)
	if n := float64(len(m.absolute)); n > 0 {
		scores[0], scores[1] = stat.Mean(m.absolute, nil), floats.Norm(m.absolute, 2)/math.Sqrt(n)
	}
	if len(m.percent) > 0 {
		scores[2] = stat.Mean(m.percent, nil)
	}
	return scores
}

// MaxForecast is the most steps that Forecast gives for one series.
const MaxForecast = 1_000_000

// Forecast continues each series by that many steps, each fed by those before: the keys, the time and forecast.
func (a *Autoregression) Forecast(steps int) *dataflow.Frame {
	if steps < 0 || steps > MaxForecast {
		return dataflow.Failed(fmt.Errorf("Forecast: the steps must be from 0 to %d, not %d", MaxForecast, steps))
	}
	r := report{layout: a.Layout, columns: "forecast float64"}
	for _, fit := range a.Fits {
		values := slices.Clone(fit.Recent)
		for step := range steps {
			values = append(values, a.predict(fit, values, len(values)))
			r.add(fit.Timeline, fit.at(fit.Points+step), values[len(values)-1])
		}
	}
	return r.frame(true)
}

// String sums up the model.
func (a *Autoregression) String() string {
	return fmt.Sprintf("autoregression: %d series, %d lags, season %d", len(a.Fits), a.Lags, a.Season)
}

// Save writes the model as JSON.
func (a *Autoregression) Save(ctx context.Context, path string) error {
	return save(ctx, path, autoregressionKind, a)
}

// LoadAutoregression reads what Autoregression.Save wrote.
func LoadAutoregression(ctx context.Context, path string) (*Autoregression, error) {
	a := &Autoregression{}
	if err := load(ctx, path, autoregressionKind, a); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Autoregression) check() error {
	for _, fit := range a.Fits {
		if a.Lags < 1 || a.Season < 0 || len(fit.Key) != len(a.Keys) || len(fit.Coefficients) != a.Lags+1 || len(fit.Recent) < a.history() {
			return fmt.Errorf("%s does not fit the model's keys and lags", fit.Timeline)
		}
	}
	return nil
}

// Autocorrelation gives the keys, lag and correlation for each lag from 1 to Lags. Its peaks show a season's length.
// A flat series has null correlations. Options: By, Lags.
func Autocorrelation(ctx context.Context, frame *dataflow.Frame, time, value string, options ...SeriesOption) *dataflow.Frame {
	r := report{columns: "lag int64, correlation float64"}
	err := eachSeries(ctx, frame, time, value, options, &r.layout, func(s series, settings seriesSettings) error {
		if settings.lags >= len(s.values) {
			return fmt.Errorf("%s has %d points, too few for %d lags", s.Timeline, len(s.values), settings.lags)
		}
		x, flat := s.values, slices.Min(s.values) == slices.Max(s.values)
		floats.AddConst(-stat.Mean(x, nil), x)
		for lag, power := 1, floats.Dot(x, x); lag <= settings.lags; lag++ {
			var correlation any
			if !flat {
				correlation = floats.Dot(x[lag:], x[:len(x)-lag]) / power
			}
			r.add(s.Timeline, lag, correlation)
		}
		return nil
	})
	if err != nil {
		return dataflow.Failed(fmt.Errorf("Autocorrelation: %w", err))
	}
	return r.frame(false)
}
