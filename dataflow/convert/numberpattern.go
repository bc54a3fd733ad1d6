package convert

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow/types"
)

// NumberPattern says how numbers are written in some place. It may be filled in by hand.
type NumberPattern struct {
	// Point is the decimal mark. Group, unless empty, lies between groups of digits; a space stands for any kind.
	Point, Group string
	// Prefix and Suffix, such as a currency, are written always and are optional when reading.
	Prefix, Suffix string
	// MinDigits is the fewest digits written before the point. MinPlaces and MaxPlaces are those after it.
	MinDigits, MinPlaces, MaxPlaces int
}

// CompileNumberPattern reads a pattern such as #,##0.00, #.##0,00 €, 0,0# or 000, in which 0 is a digit that is always
// written and # one that may be absent. Of two marks, the last is the decimal one. A lone point or comma is the
// decimal mark too, except in #,###, #,##0 and #.##0. A % at the end means hundredths.
func CompileNumberPattern(pattern string) (*NumberPattern, error) {
	isPlace := func(r rune) bool { return r == '#' || r == '0' }
	start, end := strings.IndexFunc(pattern, isPlace), strings.LastIndexFunc(pattern, isPlace)+1
	if start < 0 || strings.ContainsAny(pattern, "123456789") || strings.Contains(pattern[:start], "%") {
		return nil, fmt.Errorf("number pattern %q: write it with # and 0, like #,##0.00 or #.##0,00", pattern)
	}
	p := &NumberPattern{Prefix: pattern[:start], Suffix: pattern[end:]}
	whole, fraction := pattern[start:end], ""
	if whole == "#.###" {
		return nil, fmt.Errorf("number pattern %q is ambiguous: write 0.### for a decimal point, or #.##0 for groups", pattern)
	}
	marks := strings.FieldsFunc(whole, isPlace)
	if n := len(marks); n > 0 {
		last := marks[n-1]
		groups := n > 1 && marks[0] == last || last != "." && last != "," || whole == "#"+last+"##0" || whole == "#,###"
		if !groups {
			p.Point, marks = last, marks[:n-1]
			whole, fraction, _ = strings.Cut(whole, last)
		}
	}
	for _, mark := range marks {
		if p.Group = marks[0]; mark != p.Group {
			return nil, fmt.Errorf("number pattern %q has more than one grouping mark", pattern)
		}
	}
	if p.Point == "" {
		if p.Point = "."; p.Group == "." {
			p.Point = ","
		}
	}
	p.MinDigits, p.MinPlaces, p.MaxPlaces = strings.Count(whole, "0"), strings.Count(fraction, "0"), len(fraction)
	if p.MaxPlaces > types.MaxPrecision {
		return nil, fmt.Errorf("number pattern %q has more than %d places", pattern, types.MaxPrecision)
	}
	return p, nil
}

func (p *NumberPattern) isPercent() bool { return strings.HasSuffix(p.Suffix, "%") }

// Normalize appends a number in the form that ParseFloat, ParseInt and ParseDecimal read. It refuses marks in the
// wrong places, so that 1.5 is never read as 15 where the point groups digits.
func (p *NumberPattern) Normalize(dst, text []byte) ([]byte, bool) {
	text, negative := cutSign(text)
	if rest, found := bytes.CutPrefix(text, []byte(strings.TrimSpace(p.Prefix))); found && p.Prefix != "" {
		if text = bytes.TrimSpace(rest); !negative {
			text, negative = cutSign(text)
		}
	}
	if p.Suffix != "" {
		text = bytes.TrimSpace(bytes.TrimSuffix(text, []byte(strings.TrimSpace(p.Suffix))))
	}
	if negative {
		dst = append(dst, '-')
	}
	start := len(dst)
	for grouped := false; ; grouped = true {
		_, n := scanDigits(text, 0, 0)
		dst, text = append(dst, text[:n]...), text[n:]
		rest, more := p.cutGroup(text)
		// Groups have three digits, or two before the last one as in India.
		if more && (n < 1 || n > 3 || grouped && n < 2) || grouped && !more && n != 3 {
			return dst, false
		}
		if text = rest; !more {
			break
		}
	}
	if rest, found := bytes.CutPrefix(text, []byte(p.Point)); found {
		dst, text = append(dst, '.'), rest
	} else if startsWith(text, '.') {
		return dst, false
	}
	if dst = append(dst, text...); p.isPercent() {
		dst = append(dst, "e-2"...)
	}
	_, ok := splitNumber(dst[start:])
	return dst, ok
}

func (p *NumberPattern) cutGroup(text []byte) (rest []byte, found bool) {
	marks := []string{p.Group}
	if p.Group != "" && strings.TrimSpace(p.Group) == "" {
		marks = []string{" ", "\u00a0", "\u202f"}
	}
	for _, mark := range marks {
		if rest, found = bytes.CutPrefix(text, []byte(mark)); found && mark != "" {
			return rest, true
		}
	}
	return text, false
}

// Append writes a number that is given as AppendInt, AppendFloat or AppendDecimal wrote it, rounded half away from
// zero. A number that is not finite, or needs more than 38 digits, is written as it is.
func (p *NumberPattern) Append(dst, number []byte) []byte {
	scale := p.MaxPlaces
	if p.isPercent() {
		scale += 2
	}
	digits, ok := ParseDecimal(number, types.MaxPrecision, scale)
	if !ok {
		return append(dst, number...)
	}
	if digits.Hi < 0 {
		dst = append(dst, '-')
	}
	var buffer [64]byte
	plain := trimZeros(AppendDecimal(buffer[:0], Abs128(digits), p.MaxPlaces), p.MinPlaces)
	whole, fraction, _ := bytes.Cut(plain, []byte("."))
	dst = append(dst, p.Prefix...)
	for left := max(len(whole), p.MinDigits); left > 0; left-- {
		if left > len(whole) {
			dst = append(dst, '0')
		} else {
			dst = append(dst, whole[len(whole)-left])
		}
		if left%3 == 1 && left > 1 {
			dst = append(dst, p.Group...)
		}
	}
	if len(fraction) > 0 {
		dst = append(append(dst, p.Point...), fraction...)
	}
	return append(dst, p.Suffix...)
}
