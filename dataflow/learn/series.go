package learn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Layout names the columns that a set of series came from.
type Layout struct {
	Keys types.Schema `json:"keys"`
	Time types.Field  `json:"time"`
}

// Timeline is the identity and the evenly spaced times of one series.
type Timeline struct {
	// Key has the text of each key column, or nil for null.
	Key []*string `json:"key"`
	// Start is the first time: an integer, or the microseconds of a date or timestamp.
	Start int64 `json:"start"`
	// Step is the distance between times, in the unit of Start or, if Monthly, in calendar months.
	Step    int64 `json:"step"`
	Monthly bool  `json:"monthly"`
	Points  int   `json:"points"`
}

func (t Timeline) at(i int) int64 {
	if !t.Monthly {
		return t.Start + int64(i)*t.Step
	}
	days, clock := convert.SplitTimestamp(t.Start)
	days, _ = convert.AddMonths(days, int64(i)*t.Step)
	return int64(days)*types.MicrosPerDay + clock
}

func (t Timeline) String() string {
	if len(t.Key) == 0 {
		return "the series"
	}
	parts := make([]string, len(t.Key))
	for i, part := range t.Key {
		if parts[i] = "null"; part != nil {
			parts[i] = *part
		}
	}
	return "the series " + strings.Join(parts, ", ")
}

// fit finds the spacing of the times, and returns the position of the first that breaks it, or -1.
func (t *Timeline) fit(times []int64, calendar bool) int {
	t.Start, t.Points, t.Step = times[0], len(times), 1
	firstAstray := func(line Timeline) int {
		for i, time := range times {
			if time != line.at(i) {
				return i
			}
		}
		return -1
	}
	if len(times) > 1 {
		t.Step = max(times[1]-times[0], 1)
	}
	astray, monthly := firstAstray(*t), *t
	const meanMonth = 2_629_746 * types.MicrosPerSecond
	monthly.Monthly, monthly.Step = true, (t.Step+meanMonth/2)/meanMonth
	if calendar && monthly.Step > 0 {
		if other := firstAstray(monthly); other < 0 || astray >= 0 && other > astray {
			*t, astray = monthly, other
		}
	}
	return astray
}

type series struct {
	Timeline
	values []float64
}

// readSeries returns the series of each key, in key order. Each must be evenly spaced and complete.
func readSeries(ctx context.Context, frame *dataflow.Frame, time, value, keys string) (Layout, []series, error) {
	chosen := types.Quote(time) + ", " + types.Quote(value)
	if keys != "" {
		chosen += ", " + keys
	}
	frame = frame.Select(chosen)
	if err := frame.Err(); err != nil {
		return Layout{}, nil, err
	}
	schema := frame.Schema()
	layout := Layout{Time: schema[0], Keys: schema[2:]}
	moment, calendar := types.Quote(schema[0].Name), !layout.Time.Type.IsInteger()
	if kind := layout.Time.Type.Kind; calendar && kind != types.KindDate && kind != types.KindTimestamp {
		return layout, nil, fmt.Errorf("the time %q is %s, not an integer, a date or a timestamp", time, layout.Time.Type)
	} else if err := needNumbers(schema[1:2]); err != nil {
		return layout, nil, err
	}
	items := []string{"cast(" + moment + " as int64) as t", "cast(" + types.Quote(schema[1].Name) + " as float64) as x", moment + " as shown"}
	if calendar {
		items[0] = "to_micros(" + moment + ") as t"
	}
	var order []string
	for i, key := range layout.Keys {
		order = append(order, types.Quote(key.Name))
		items = append(items, fmt.Sprintf("cast(%s as string) as key%d", order[i], i))
	}
	table, err := frame.Sort(strings.Join(append(order, moment), ", ")).Select(strings.Join(items, ", ")).Collect(ctx)
	if err != nil {
		return layout, nil, err
	}
	all, err := cutSeries(table, calendar)
	return layout, all, err
}

func cutSeries(table *vec.Table, calendar bool) ([]series, error) {
	times, values := table.Column(0), table.Column(1)
	var keys []*vec.Vector
	for i := 3; i < len(table.Schema); i++ {
		keys = append(keys, table.Column(i))
	}
	shown := func(row int) []byte { return convert.AppendText(nil, table.Column(2), row) }
	var all []series
	for from, to := 0, 0; from < times.Len; from = to {
		var s series
		for _, key := range keys {
			var part *string
			if text, ok := key.Value(from).(string); ok {
				part = &text
			}
			s.Key = append(s.Key, part)
		}
		otherKey := func(key *vec.Vector) bool { return key.Value(to) != key.Value(from) }
		for ; to < times.Len && !slices.ContainsFunc(keys, otherKey); to++ {
			if times.IsNull(to) {
				return nil, fmt.Errorf("%s has a null time", s.Timeline)
			} else if values.IsNull(to) || notFinite(values.Float64s()[to]) {
				return nil, fmt.Errorf("%s has no finite value at %s; FillMissing can supply one", s.Timeline, shown(to))
			}
		}
		if astray := s.fit(times.Int64s()[from:to], calendar); astray >= 0 {
			return nil, fmt.Errorf("%s is not evenly spaced: there is a gap or a repeat between %s and %s",
				s.Timeline, shown(from+astray-1), shown(from+astray))
		}
		s.values = values.Float64s()[from:to]
		all = append(all, s)
	}
	return all, nil
}

// report gathers rows that start with a series' key, and gives them the key's and the time's own types back.
type report struct {
	layout  Layout
	columns string
	rows    [][]any
}

func (r *report) add(line Timeline, values ...any) {
	row := make([]any, 0, len(line.Key)+len(values))
	for _, part := range line.Key {
		row = append(row, part)
	}
	r.rows = append(r.rows, append(row, values...))
}

// frame returns the rows. If timed, the first value of each is a time of its Timeline.
func (r *report) frame(timed bool) *dataflow.Frame {
	var declared, items []string
	for _, key := range r.layout.Keys {
		declared = append(declared, types.Quote(key.Name)+" string")
		items = append(items, fmt.Sprintf("cast(%[1]s as %s) as %[1]s", types.Quote(key.Name), key.Type))
	}
	if time := r.layout.Time; timed {
		name := types.Quote(time.Name)
		moment := name
		if time.Type.Zone != "" {
			moment = "at_zone(from_micros(" + name + "), 'UTC')"
		} else if !time.Type.IsInteger() {
			moment = "from_micros(" + name + ")"
		}
		declared, items = append(declared, name+" int64"), append(items, fmt.Sprintf("cast(%s as %s) as %s", moment, time.Type, name))
	}
	frame := dataflow.FromRows(strings.Join(append(declared, r.columns), ", "), r.rows...)
	if len(items) == 0 {
		return frame
	}
	return frame.Derive(strings.Join(items, ", "))
}
