package display

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// grouped writes a count with commas between its thousands.
func grouped(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// counted writes "1 row" or "1,200 rows".
func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return grouped(n) + " " + noun + "s"
}

// runeCells returns how many cells of a terminal a character takes.
func runeCells(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func textCells(s string) int {
	cells := 0
	for _, r := range s {
		cells += runeCells(r)
	}
	return cells
}

// oneLine makes text from data safe to show: control characters, which could move the cursor or reorder what follows,
// become escapes such as \n. Text wider than limit cells is cut, and ends with an ellipsis.
func oneLine(s string, limit int) string {
	var line strings.Builder
	cells, fitting := 0, 0
	for _, r := range s {
		shown := string(r)
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			shown = strings.Trim(strconv.QuoteRuneToASCII(r), "'")
		}
		// The bound on bytes is for endless combining marks, which take no cells.
		if cells += textCells(shown); cells > limit || line.Len() > 16*limit {
			return line.String()[:fitting] + "…"
		}
		line.WriteString(shown)
		if cells < limit {
			fitting = line.Len()
		}
	}
	return line.String()
}

// padded fills text out to a width, on the left if it is to align right.
func padded(s string, cells int, alignRight bool) string {
	fill := strings.Repeat(" ", max(cells-textCells(s), 0))
	if alignRight {
		return fill + s
	}
	return s + fill
}
