package draw

import (
	"math"
	"strconv"
	"strings"
)

// Number writes a value for a reader: thousands grouped, and a fraction cut to about six digits in all.
func Number(v float64) string {
	size := math.Abs(v)
	switch {
	case v == 0:
		return "0"
	case math.IsNaN(v) || size >= 1e15 || size < 1e-5:
		return strconv.FormatFloat(v, 'g', 6, 64)
	}
	return fixed(v, max(5-magnitude(size), 2))
}

// fixed writes at most that many decimals. Thousands are grouped from 10,000, so that a year reads as one.
func fixed(v float64, decimals int) string {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'f', decimals, 64), ".")
	if len(whole) > 4 {
		for at := len(whole) - 3; at > 0; at -= 3 {
			whole = whole[:at] + "," + whole[at:]
		}
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		whole += "." + fraction
	}
	if v < 0 && whole != "0" {
		return "-" + whole
	}
	return whole
}

// magnitude returns the power of ten of a positive value's first digit.
func magnitude(v float64) int { return int(math.Floor(math.Log10(v) + 1e-12)) }

// brief writes a value as shortly as is exact to the given precision, such as 1.2M.
// Reach is the largest value that it is shown among, so that all of them take the same style.
func brief(v, precision, reach float64) string {
	if v == 0 {
		return "0"
	}
	last := magnitude(precision)
	text := fixed(v, max(-last, 0))
	switch unit := magnitude(math.Abs(v)) / 3; {
	case reach >= 1e15 || reach < 1e-4:
		mantissa, power, _ := strings.Cut(strconv.FormatFloat(v, 'e', max(magnitude(math.Abs(v))-last, 0), 64), "e")
		if strings.Contains(mantissa, ".") {
			mantissa = strings.TrimRight(strings.TrimRight(mantissa, "0"), ".")
		}
		exponent, _ := strconv.Atoi(power)
		text = mantissa + "e" + strconv.Itoa(exponent)
	case reach >= 1e4 && unit > 0 && magnitude(reach)/3*3-last <= 2:
		unit = min(unit, 4)
		text = fixed(v/math.Pow10(3*unit), max(3*unit-last, 0)) + " kMBT"[unit:unit+1]
	}
	return strings.ReplaceAll(text, "-", "−")
}
