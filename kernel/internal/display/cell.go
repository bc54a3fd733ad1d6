package display

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// The most terminal cells of a value that are shown, and that its tooltip holds.
const (
	maxCellWidth = 60
	maxTipWidth  = 400
)

// cell is one value, ready to be shown.
type cell struct {
	text string
	// full is the value at greater length, if text is cut or rounded.
	full string
	// faint marks what is not data, such as a null.
	faint bool
	// bars, unless nil, are the heights of a small picture, from 0 to 1, which text imitates.
	bars []float64
}

// cellStyle says how values become cells.
type cellStyle struct {
	// rounded shows floats to about six digits, and otherwise they are exact.
	rounded bool
	// distributions draws the column of that name, as Describe gives it.
	distributions bool
}

func (s cellStyle) cells(field types.Field, v *vec.Vector, rows int) []cell {
	drawn := s.distributions && field.Name == "distribution" && v.Type.Equal(types.List(types.Int64))
	cells := make([]cell, rows)
	for row := range cells {
		switch {
		case v.IsNull(row) && drawn:
		case v.IsNull(row):
			cells[row] = cell{text: "null", faint: true}
		case drawn:
			cells[row] = distributionCell(v.Value(row).([]any))
		default:
			cells[row] = textCell(string(convert.AppendText(nil, v, row)), v.Type)
		}
	}
	if v.Type.IsFloat() && s.rounded {
		roundFloats(cells)
	}
	if v.Type.IsFloat() {
		alignPoints(cells)
	}
	return cells
}

func textCell(text string, t types.Type) cell {
	// Quotes tell a string apart from a null, and show where one starts and ends when that cannot be seen.
	if t.Kind == types.KindString || t.Kind == types.KindBinary {
		if text == "" || text == "null" || text != strings.TrimSpace(text) {
			text = `"` + text + `"`
		}
	}
	c := cell{text: oneLine(text, maxCellWidth), faint: text == `""`}
	if full := oneLine(text, maxTipWidth); full != c.text {
		c.full = full
	}
	return c
}

// roundFloats gives each value about six digits, and never fewer than two decimals.
func roundFloats(cells []cell) {
	for i, c := range cells {
		v, err := strconv.ParseFloat(c.text, 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) || v == 0 {
			continue
		}
		text := strconv.FormatFloat(v, 'e', 5, 64)
		if size := math.Abs(v); size >= 1e-4 && size < 1e15 {
			text = strconv.FormatFloat(v, 'f', max(5-int(math.Floor(math.Log10(size))), 2), 64)
		}
		if len(text) < len(c.text) { // trailing zeros stay, so that 0.9999999 does not pass for an exact 1.0
			cells[i].text, cells[i].full = text, c.text
		}
	}
}

// alignPoints pads numbers on the right, so that their decimal points line up.
func alignPoints(cells []cell) {
	decimals := func(c cell) int {
		if _, fraction, found := strings.Cut(c.text, "."); found && !strings.Contains(fraction, "e") {
			return len(fraction)
		}
		return -1
	}
	most := 0
	for _, c := range cells {
		most = max(most, decimals(c))
	}
	for i, c := range cells {
		if own := decimals(c); own >= 0 {
			cells[i].text += strings.Repeat(" ", most-own)
		}
	}
}

func distributionCell(counts []any) cell {
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	bars, numbers := make([]float64, min(len(counts), maxCellWidth)), []string{}
	for i := range bars {
		count, _ := counts[i].(int64)
		bars[i], numbers = float64(max(count, 0)), append(numbers, strconv.FormatInt(count, 10))
	}
	tallest, text := slices.Max(append(bars, 1)), ""
	for i := range bars {
		bars[i] /= tallest
		text += string(blocks[int(math.Ceil(bars[i]*8))])
	}
	return cell{text: text, full: strings.Join(numbers, " "), bars: bars}
}
