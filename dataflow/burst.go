package dataflow

import (
	"fmt"
	"time"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Origin makes Burst align its intervals to this moment instead of 1970-01-01 00:00.
// Against timestamps without a zone, its wall-clock reading counts.
func Origin(moment time.Time) Option { return Option{"Origin", moment} }

// Share makes a burst divide the chosen numeric columns among the pieces, in proportion to burst_duration.
func Share(columns string) Option { return Option{"Share", columns} }

// Burst gives one row for each interval of the given length that the span from start up to end touches, in order.
// It adds the interval's burst_start and burst_end, and burst_duration, the seconds of overlap. Equal ends give one row.
// A span with a null or reversed end gives none: BurstRejects has those. Options: Origin, Share, MaxRows.
func (f *Frame) Burst(start, end string, length time.Duration, options ...Option) *Frame {
	return f.compose("Burst", commas(start, end, length.String()), func(in *Frame) (*Frame, error) {
		if length <= 0 || length%time.Microsecond != 0 {
			return nil, fmt.Errorf("the length must be a positive, whole number of microseconds, not %v", length)
		}
		s, err := newSpans(in, start, end, options, "Origin")
		if err != nil {
			return nil, err
		}
		step, origin := length.Microseconds(), s.origin()
		floor := func(micros string) string {
			if origin != 0 {
				micros = fmt.Sprintf("%s - (%d)", micros, origin)
			}
			return fmt.Sprintf("floor_div(%s, %d)", micros, step)
		}
		first, piece := s.name("first"), s.name("piece")
		last := floor(fmt.Sprintf("greatest(%s - 1, %s)", s.high, s.low))
		from := fmt.Sprintf("(%s + %s) * %d", first, piece, step)
		if origin != 0 {
			from += fmt.Sprintf(" + (%d)", origin)
		}
		pieces := s.rows.Derive(floor(s.low)+" as "+first).expand(last+" - "+first+" + 1", piece, s.maxRows())
		return s.finish(pieces, from, fmt.Sprintf("%s + %d", from, step))
	})
}

// BurstInto is Burst for a number of equal pieces of each span. Options: Share, MaxRows.
func (f *Frame) BurstInto(start, end string, pieces int64, options ...Option) *Frame {
	return f.compose("BurstInto", commas(start, end, fmt.Sprint(pieces)), func(in *Frame) (*Frame, error) {
		if pieces < 1 {
			return nil, fmt.Errorf("the number of pieces must be positive, not %d", pieces)
		}
		s, err := newSpans(in, start, end, options)
		if err != nil {
			return nil, err
		}
		piece := s.name("piece")
		edge := func(i string) string { // in two parts, so that long spans cannot overflow
			return fmt.Sprintf("%[1]s + (%[2]s - %[1]s) // %[3]d * %[4]s + (%[2]s - %[1]s) %% %[3]d * %[4]s // %[3]d", s.low, s.high, pieces, i)
		}
		count := fmt.Sprintf("if(%s = %s, 1, %d)", s.low, s.high, pieces)
		return s.finish(s.rows.expand(count, piece, s.maxRows()), edge(piece), edge("("+piece+" + 1)"))
	})
}

// BurstOver is Burst for a table of intervals, whose first two columns are their starts and ends.
// Options: Share, MaxRows.
func (f *Frame) BurstOver(start, end string, intervals *Frame, options ...Option) *Frame {
	return composed("BurstOver", commas(start, end), []*Frame{f, intervals}, func(in []*Frame) (*Frame, error) {
		s, err := newSpans(in[0], start, end, options)
		if err != nil {
			return nil, err
		}
		ends := in[1].Schema()
		if len(ends) < 2 {
			return nil, fmt.Errorf("the intervals need a start and an end column, but have only %s", ends)
		}
		from, to := s.name("from"), s.name("to")
		table := in[1].Select(commas(s.micros(quote(ends[0].Name))+" as "+from, s.micros(quote(ends[1].Name))+" as "+to))
		overlap := fmt.Sprintf("%[1]s < %[2]s and %[2]s > %[3]s and %[1]s < greatest(%[4]s, %[3]s + 1)", from, to, s.low, s.high)
		return s.finish(s.rows.join("", table, overlap, bind.JoinOptions{KeepOrder: true, MaxRows: s.maxRows()}), from, to)
	})
}

// BurstRejects gives the rows that a burst leaves out, because an end is null or the span is reversed.
func (f *Frame) BurstRejects(start, end string) *Frame {
	return f.compose("BurstRejects", commas(start, end), func(in *Frame) (*Frame, error) {
		return in.Filter(fmt.Sprintf("not coalesce((%s) <= (%s), false)", start, end)), nil
	})
}

// spans is what the three bursts share: the valid rows, with their ends as microseconds in the columns low and high.
type spans struct {
	input, rows *Frame
	low, high   string
	t           types.Type
	given       chosen
	name        func(string) string
}

func newSpans(in *Frame, start, end string, options []Option, more ...string) (*spans, error) {
	given, err := accept(options, append(more, "Share", "MaxRows")...)
	if err != nil {
		return nil, err
	}
	if err := mustBeNew(in.Schema(), "burst_start", "burst_end", "burst_duration"); err != nil {
		return nil, err
	}
	s := &spans{input: in, given: given, name: scratch(in), t: types.Timestamp}
	for _, expression := range []string{start, end} {
		t, err := in.typeOf(expression)
		if err != nil {
			return nil, err
		}
		if t.Kind != types.KindTimestamp && t.Kind != types.KindDate {
			return nil, fmt.Errorf("%s is %s, but the ends of a span are timestamps or dates", expression, t)
		}
		s.t, _ = types.Common(s.t, t)
	}
	s.low, s.high = s.name("start"), s.name("end")
	s.rows = in.Derive(commas(s.micros(start)+" as "+s.low, s.micros(end)+" as "+s.high)).Filter(s.low + " <= " + s.high)
	return s, nil
}

func (s *spans) maxRows() int64 { return valueOr(s.given, "MaxRows", DefaultMaxRows) }

func (s *spans) origin() int64 {
	moment := valueOr(s.given, "Origin", time.Unix(0, 0).UTC())
	if _, offset := moment.Zone(); s.t.Zone == "" {
		return moment.UnixMicro() + int64(offset)*types.MicrosPerSecond
	}
	return moment.UnixMicro()
}

func (s *spans) micros(moment string) string {
	return fmt.Sprintf("to_micros(cast(%s as %s))", moment, s.t)
}

func (s *spans) moment(micros string) string {
	if s.t.Zone == "" {
		return "from_micros(" + micros + ")"
	}
	return fmt.Sprintf("at_zone(at_zone(from_micros(%s), 'UTC'), %s)", micros, literal(s.t.Zone))
}

// finish adds the burst's columns to rows that each stand for the piece between the microseconds from and to.
func (s *spans) finish(pieces *Frame, from, to string) (*Frame, error) {
	overlap := fmt.Sprintf("(least(%s, %s) - greatest(%s, %s))", to, s.high, from, s.low)
	if s.given.has("Share") {
		shared, err := s.input.chooseNumbers(valueOr(s.given, "Share", ""))
		if err != nil {
			return nil, err
		}
		pieces = pieces.replace(shared, "", func(column types.Field) string {
			value := "cast(" + quote(column.Name) + " as float64)"
			return fmt.Sprintf("if(%[1]s = %[2]s, %[3]s, %[3]s * %[4]s / (%[2]s - %[1]s))", s.low, s.high, value, overlap)
		})
	}
	return pieces.Select(commas(quoted(s.input.Schema()),
		s.moment(from)+" as burst_start", s.moment(to)+" as burst_end", overlap+" / 1000000 as burst_duration")), nil
}
