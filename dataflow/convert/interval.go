package convert

import (
	"bytes"
	"math"
	"strings"

	"github.com/rowmill/rowmill/dataflow/types"
)

// units holds each unit of time under its name, and then its short forms.
var units = []struct {
	names  []string
	length types.Duration
}{
	{[]string{"microsecond", "us", "usec"}, types.Duration{Micros: 1}},
	{[]string{"millisecond", "ms", "msec"}, types.Duration{Micros: 1000}},
	{[]string{"second", "s", "sec"}, types.Duration{Micros: types.MicrosPerSecond}},
	{[]string{"minute", "m", "min"}, types.Duration{Micros: types.MicrosPerMinute}},
	{[]string{"hour", "h", "hr"}, types.Duration{Micros: types.MicrosPerHour}},
	{[]string{"day", "d"}, types.Duration{Days: 1}},
	{[]string{"week", "w"}, types.Duration{Days: 7}},
	{[]string{"month", "mon"}, types.Duration{Months: 1}},
	{[]string{"quarter"}, types.Duration{Months: 3}},
	{[]string{"year", "y", "yr"}, types.Duration{Months: 12}},
	{[]string{"decade"}, types.Duration{Months: 120}},
}

// ParseUnit reads a unit of time such as day, Hours or min, and returns its full name and its length.
func ParseUnit(text string) (name string, length types.Duration, ok bool) {
	singular := text
	if len(text) > 2 && text[len(text)-1]|0x20 == 's' {
		singular = text[:len(text)-1]
	}
	for _, unit := range units {
		for _, spelling := range unit.names {
			if strings.EqualFold(singular, spelling) {
				return unit.names[0], unit.length, true
			}
		}
	}
	return "", types.Duration{}, false
}

// AddIntervals returns a+b, and false if a part overflows.
func AddIntervals(a, b types.Duration) (types.Duration, bool) {
	micros, _ := Add128(Widen(a.Micros), Widen(b.Micros))
	return makeInterval(Widen(int64(a.Months)+int64(b.Months)), Widen(int64(a.Days)+int64(b.Days)), micros)
}

// MultiplyInterval returns an interval times a whole number, and false if a part overflows.
func MultiplyInterval(d types.Duration, n int64) (types.Duration, bool) {
	return makeInterval(Mul64(int64(d.Months), n), Mul64(int64(d.Days), n), Mul64(d.Micros, n))
}

func makeInterval(months, days, micros types.Int128) (types.Duration, bool) {
	d := types.Duration{Months: int32(months.Lo), Days: int32(days.Lo), Micros: int64(micros.Lo)}
	return d, Widen(int64(d.Months)) == months && Widen(int64(d.Days)) == days && Widen(d.Micros) == micros
}

// ScaleInterval returns an interval times any number. A part of a month is counted in 30 days, and of a day in 24 hours.
func ScaleInterval(d types.Duration, factor float64) (types.Duration, bool) {
	if whole := int64(factor); float64(whole) == factor && math.Abs(factor) < 1<<62 {
		return MultiplyInterval(d, whole)
	}
	split := func(x float64) (whole, part float64) {
		whole = math.Trunc(x + math.Copysign(1e-12, x))
		return whole, x - whole
	}
	months, part := split(float64(d.Months) * factor)
	days, part := split(float64(d.Days)*factor + part*30)
	micros := math.Round(float64(d.Micros)*factor + part*float64(types.MicrosPerDay))
	ok := math.Abs(months) <= math.MaxInt32 && math.Abs(days) <= math.MaxInt32 && math.Abs(micros) < 1<<63
	return types.Duration{Months: int32(months), Days: int32(days), Micros: int64(micros)}, ok
}

// ParseInterval reads amounts with units, a clock time or both: 90 minutes, 1.5 hours, 1 year 2 days 03:04:05, 3 days ago.
func ParseInterval(text []byte) (types.Duration, bool) {
	var total types.Duration
	text, ago := bytes.CutSuffix(text, []byte(" ago"))
	for ok := len(text) > 0; ok; {
		var part types.Duration
		if part, text, ok = cutAmount(text); ok {
			total, ok = AddIntervals(total, part)
		}
		if text = bytes.TrimLeft(text, " ,"); ok && len(text) == 0 {
			if ago {
				return MultiplyInterval(total, -1)
			}
			return total, true
		}
	}
	return total, false
}

func cutAmount(text []byte) (amount types.Duration, rest []byte, ok bool) {
	unsigned, negative := cutSign(text)
	if hours, after, found := cutNumber(unsigned, 1, 10); found && startsWith(after, ':') {
		var buffer [32]byte
		clock := append(append(buffer[:0], '0'), after[:min(len(after), 24)]...)
		micros, _, unread, valid := cutClock(clock)
		total, _ := Add128(Mul64(hours, types.MicrosPerHour), Widen(micros))
		amount.Micros, ok = Narrow(negateIf(total, negative))
		return amount, after[len(clock)-1-len(unread):], ok && valid
	}
	rest = bytes.TrimLeft(unsigned, "0123456789.")
	number, word := text[:len(text)-len(rest)], bytes.TrimLeft(rest, " ")
	rest = bytes.TrimLeftFunc(word, func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' })
	_, unit, known := ParseUnit(asString(word[:len(word)-len(rest)]))
	if whole, isWhole := ParseInt(number); isWhole {
		amount, ok = MultiplyInterval(unit, whole)
	} else if factor, isNumber := ParseFloat(number); isNumber {
		amount, ok = ScaleInterval(unit, factor)
	}
	return amount, rest, ok && known
}

// AppendInterval appends an interval as 1 year 2 months 3 days 04:05:06, without the parts that are zero.
func AppendInterval(dst []byte, d types.Duration) []byte {
	start := len(dst)
	for i, count := range [...]int32{d.Months / 12, d.Months % 12, d.Days} {
		if count == 0 {
			continue
		}
		dst = append(AppendInt(dst, int64(count)), [...]string{" year", " month", " day"}[i]...)
		if count != 1 && count != -1 {
			dst = append(dst, 's')
		}
		dst = append(dst, ' ')
	}
	if d.Micros == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	hours, rest := d.Micros/types.MicrosPerHour, d.Micros%types.MicrosPerHour
	if d.Micros < 0 {
		dst, hours, rest = append(dst, '-'), -hours, -rest
	}
	var buffer [24]byte
	return append(appendPadded(dst, hours, 2), AppendTime(buffer[:0], rest)[2:]...)
}
