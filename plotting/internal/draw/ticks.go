package draw

import (
	"math"
	"time"

	"gonum.org/v1/plot"
)

// Seconds in the units of time.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	month  = 30.44 * day
	year   = 365.25 * day
)

// ticks returns at most about count round values between from and to, with their labels.
func (a Axis) ticks(from, to float64, count int) []plot.Tick {
	switch a.Scale {
	case Log:
		return logTicks(from, to, count)
	case Calendar, Clock:
		return a.timeTicks(from, to, count)
	}
	return linearTicks(from, to, count, a.Whole)
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least size.
func roundStep(size float64) float64 {
	power := math.Pow10(magnitude(size))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= size {
			return digit * power
		}
	}
	return 10 * power
}

func linearTicks(from, to float64, count int, whole bool) []plot.Tick {
	reach := max(math.Abs(from), math.Abs(to))
	least := max(reach*1e-15, 1e-305)
	if whole && to-from >= 2 {
		least = max(least, 1)
	}
	step := roundStep(max((to-from)/float64(count), least))
	for math.Floor(to/step)-math.Ceil(from/step) < 1 && step/2.5 > least {
		step = roundStep(step / 2.6)
	}
	var ticks []plot.Tick
	for k := math.Ceil(from/step - 1e-9); k <= to/step+1e-9; k++ {
		ticks = append(ticks, plot.Tick{Value: min(max(k*step, from), to), Label: brief(k*step, step, reach)})
	}
	return ticks
}

// logTicks marks powers of ten, with 2 and 5 between them if there is room.
// A range too short to hold three of those gets evenly spaced numbers.
func logTicks(from, to float64, count int) []plot.Tick {
	decades := math.Log10(to) - math.Log10(from)
	digits := []float64{1}
	if decades < 2 || 3*decades <= float64(count)+2 {
		digits = []float64{1, 2, 5}
	}
	stride := int(math.Ceil(decades / float64(count+1)))
	var ticks []plot.Tick
	for power := magnitude(from); power <= magnitude(to); power++ {
		for _, digit := range digits {
			if v := digit * math.Pow10(power); v >= from && v <= to && power%max(stride, 1) == 0 {
				reach := v
				if v >= 1000 && v < 1e4 {
					reach = min(to, 1e4)
				}
				ticks = append(ticks, plot.Tick{Value: v, Label: brief(v, v, reach)})
			}
		}
	}
	if len(ticks) < 3 && decades < 1.5 {
		return linearTicks(from, to, min(count, 6), false)
	}
	return ticks
}

// timeStep is a distance between ticks. A label is the detail, and under it the context wherever that changes.
type timeStep struct {
	seconds         float64
	detail, context string
}

func (a Axis) timeStep(size float64) timeStep {
	if a.Whole {
		size = max(size, day)
	}
	if size <= 0.5 {
		return timeStep{roundStep(max(size, 1e-6)), "15:04:05.999999", "2 Jan 2006"}
	}
	for _, unit := range []struct {
		timeStep
		counts []float64
	}{
		{timeStep{1, "15:04:05", "2 Jan 2006"}, []float64{1, 2, 5, 10, 15, 30}},
		{timeStep{minute, "15:04", "2 Jan 2006"}, []float64{1, 2, 5, 10, 15, 30}},
		{timeStep{hour, "15:04", "2 Jan 2006"}, []float64{1, 2, 3, 6, 12}},
		{timeStep{day, "2 Jan", "2006"}, []float64{1, 2, 4, 7, 14}},
		{timeStep{month, "Jan", "2006"}, []float64{1, 2, 3, 6}},
	} {
		for _, n := range unit.counts {
			if n*unit.seconds >= size {
				return timeStep{n * unit.seconds, unit.detail, unit.context}
			}
		}
	}
	return timeStep{roundStep(max(size/year, 1)) * year, "2006", ""}
}

// nth returns the tick that is n steps after the last round moment that is not after start.
func (s timeStep) nth(start time.Time, n int) time.Time {
	y, m, d := start.Date()
	after := func(at int, unit float64) int {
		stride := int(math.Round(s.seconds / unit))
		return (at/stride + n) * stride
	}
	switch {
	case s.seconds >= year:
		return time.Date(after(y, year), 1, 1, 0, 0, 0, 0, start.Location())
	case s.seconds >= month:
		return time.Date(y, time.Month(after(int(m)-1, month)+1), 1, 0, 0, 0, 0, start.Location())
	case s.seconds >= 7*day:
		sinceMonday := (int(start.Weekday()) + 6) % 7
		return time.Date(y, m, d-sinceMonday+after(0, day), 0, 0, 0, 0, start.Location())
	case s.seconds >= day:
		return time.Date(y, m, after(d-1, day)+1, 0, 0, 0, 0, start.Location())
	case s.seconds > hour:
		return time.Date(y, m, d, after(start.Hour(), hour), 0, 0, 0, start.Location())
	}
	// Short steps follow elapsed time, so both passes of a repeated hour get their ticks.
	midnight := time.Date(y, m, d, 0, 0, 0, 0, start.Location())
	step := time.Duration(math.Round(s.seconds * 1e9))
	return midnight.Add((start.Sub(midnight)/step + time.Duration(n)) * step)
}

func (a Axis) timeTicks(from, to float64, count int) []plot.Tick {
	step := a.timeStep((to - from) / float64(count))
	if a.Scale == Clock {
		step.context = ""
	}
	var ticks []plot.Tick
	start, context := a.Time(from), ""
	for n := range 2*count + 2 {
		t := step.nth(start, n)
		at := float64(t.Unix()) + float64(t.Nanosecond())/1e9
		if at < from || at > to {
			continue
		}
		label := t.Format(step.detail)
		if now := t.Format(step.context); now != context {
			label, context = label+"\n"+now, now
		}
		ticks = append(ticks, plot.Tick{Value: at, Label: label})
	}
	return ticks
}

// Time returns the moment at a position on a Calendar or Clock axis.
func (a Axis) Time(seconds float64) time.Time {
	t := time.UnixMicro(int64(math.Round(seconds * 1e6)))
	if a.Zone == nil {
		return t.UTC()
	}
	return t.In(a.Zone)
}
