package cells

import (
	"bytes"
	"slices"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
)

// numberStyles are the ways of marking numbers. Of two that fit and have the same point, the first is taken.
var numberStyles = [...]Marks{{}, {".", ","}, {".", "'"}, {".", " "}, {",", ""}, {",", "."}, {",", " "}}

// styleSet has a bit for each of numberStyles.
type styleSet uint8

const (
	pointStyles styleSet = 0b0001111
	commaStyles styleSet = 0b1110000
)

// Guess gathers what the values of a column rule out.
type Guess struct {
	name     string
	declared *types.Type
	options  *spec.Options

	// values counts those that are not null, and bare those of them without quotes.
	values, bare int
	// What every value so far can be read as.
	isBool    bool
	styles    styleSet
	calendars []*calendar

	fractional, inexact    styleSet // the styles under which some number is not an integer, or not a float
	hasDigit               bool
	small, large, marked   int // integers without marks, below 1000 and not; numbers with a point or a comma
	clocks, offsets, dated int
	datesDiffer            bool // two of the calendars gave different dates
	example                string

	bareText, needlessQuote bool
	// words counts the values of a text column that do not look like numbers, and firstWord is one.
	words     int
	firstWord string
}

// NewGuess starts on a column, heeding what the options declare of it.
func NewGuess(name string, options *spec.Options) (*Guess, error) {
	g := &Guess{name: name, options: options, isBool: true, styles: pointStyles | commaStyles, calendars: knownCalendars()}
	switch options.DecimalMark {
	case ".":
		g.styles = pointStyles
	case ",":
		g.styles = commaStyles
	}
	if options.QuotedIsText {
		g.styles = 1 // a sheet's own numbers are plain, and there is no telling what the marks in its text mean
	}
	if pattern, own := options.Patterns[name]; own || options.Patterns[""] != "" {
		if !own {
			pattern = options.Patterns[""]
		}
		named, err := compileCalendar(pattern)
		if err != nil {
			return nil, err
		}
		if g.calendars = append([]*calendar{named}, g.calendars[:2]...); own {
			g.calendars, g.isBool, g.styles = g.calendars[:1], false, 0
		}
	}
	return g, nil
}

// Declare fixes the column's type. Its values then only tell how that type is written.
func (g *Guess) Declare(t types.Type) { g.declared = &t }

// AddAll takes in every cell.
func (g *Guess) AddAll(c Cells) {
	for row := range c.Spans {
		g.Add(c.At(row), c.isQuoted(row))
	}
}

// Add takes in one cell.
func (g *Guess) Add(text []byte, quoted bool) {
	plain := trim(text)
	if len(plain) == 0 || g.isNull(plain) {
		return
	}
	before := *g
	if !quoted {
		g.bare++
	}
	if g.values++; !g.isText() {
		_, isBool := convert.ParseBool(plain)
		g.isBool = g.isBool && isBool
		g.addNumber(plain)
		g.addTemporal(plain)
	}
	if g.isText() {
		if _, isNumber := convert.ParseFloat(plain); !isNumber {
			if g.words++; g.words == 1 {
				g.firstWord = string(plain)
			}
		}
	}
	switch {
	case !g.isText():
	case g.declared != nil && g.declared.Kind != types.KindString, g.hasOwnPattern():
		*g = before // a bad value, which the reading will report
	case quoted:
		g.needlessQuote = g.needlessQuote || NeedlessQuotes(text)
	default:
		g.bareText = true
	}
}

// NeedlessQuotes reports whether a field would read the same without its quotes.
func NeedlessQuotes(text []byte) bool {
	return len(trim(text)) == len(text) && !isNullWord(text) && !bytes.ContainsAny(text, ",;|\t\"\r\n")
}

// GiveUp makes the column text.
func (g *Guess) GiveUp() { g.isBool, g.styles, g.calendars = false, 0, nil }

func (g *Guess) isText() bool { return !g.isBool && g.styles == 0 && len(g.calendars) == 0 }

func (g *Guess) hasOwnPattern() bool {
	_, own := g.options.Patterns[g.name]
	return own
}

// IsEmpty reports whether the column's type is open for want of a value.
func (g *Guess) IsEmpty() bool {
	return g.values == 0 && (g.declared == nil && !g.options.AllText || g.declared != nil && g.declared.IsTemporal())
}

func (g *Guess) isNull(text []byte) bool {
	if g.options.Nulls != nil {
		return slices.Contains(g.options.Nulls, string(text))
	}
	return isNullWord(text)
}

func (g *Guess) addNumber(text []byte) {
	if g.styles == 0 {
		return
	}
	if n, ok := convert.ParseInt(text); ok && len(text) < 16 {
		g.hasDigit = true
		switch {
		case g.declared == nil && isCode(text):
			g.styles = 0
		case n > -1000 && n < 1000:
			g.small++
		default:
			g.large++
		}
		return
	}
	if bytes.ContainsAny(text, ".,") {
		if g.marked++; g.example == "" {
			g.example = string(text)
		}
	}
	g.hasDigit = g.hasDigit || bytes.ContainsAny(text, "0123456789")
	var scratch [32]byte
	for i, marks := range numberStyles {
		style := styleSet(1) << i
		if g.styles&style == 0 {
			continue
		}
		plain, ok := marks.normalize(scratch[:], text)
		if ok {
			_, ok = convert.ParseFloat(plain)
		}
		// Even under a declared type, 0,125 is not 125.
		if !ok || isCode(plain) && (g.declared == nil || len(plain) < len(text)) {
			g.styles &^= style
			continue
		}
		if _, whole := convert.ParseInt(plain); !whole {
			g.fractional |= style
		}
		if isLongInteger(plain) {
			g.inexact |= style
		}
	}
	if g.declared == nil {
		g.styles &^= g.fractional & g.inexact
	}
}

func (g *Guess) addTemporal(text []byte) {
	const shortest = len("1:00")
	if len(g.calendars) == 0 {
		return
	}
	if g.calendars[0].pattern == "" && (len(text) < shortest || !bytes.ContainsAny(text, "0123456789") || allDigits(text)) {
		g.calendars = nil
		return
	}
	var first int64
	var shape convert.Shape
	fitting := make([]*calendar, 0, 4)
	for _, c := range g.calendars {
		micros, found, ok := c.parse(text)
		if !ok || !c.isPlausible(text) || g.declared != nil && g.declared.IsTemporal() && !c.holds(*g.declared) {
			continue
		}
		if len(fitting) == 0 {
			first, shape = micros, found
		} else if micros != first && !g.datesDiffer {
			g.datesDiffer, g.example = true, string(text)
		}
		if fitting = append(fitting, c); c.pattern == "" {
			break // what is ISO 8601 needs no other reading
		}
	}
	if len(fitting) < len(g.calendars) {
		g.calendars = slices.Clone(fitting)
	}
	g.dated++
	if shape&convert.HasClock != 0 {
		g.clocks++
	}
	if shape&convert.HasOffset != 0 {
		g.offsets++
	}
	// Times with and without an offset have no common meaning, unless a declared zone gives them one.
	if g.offsets > 0 && g.offsets < g.dated && g.declared == nil {
		g.calendars = nil
	}
}

// Look is what a single cell appears to be.
type Look uint8

// The looks of a cell.
const (
	Blank Look = iota
	NullWord
	Number
	// Value is a date, a time, true or false.
	Value
	Text
)

// IsTyped reports whether the cell is a value of some type other than text.
func (l Look) IsTyped() bool { return l == Number || l == Value }

var noOptions spec.Options

// LookOf says what a cell appears to be. A code of digits counts as a number.
func LookOf(text []byte) Look {
	switch text = trim(text); {
	case len(text) == 0:
		return Blank
	case isNullWord(text):
		return NullWord
	case allDigits(text):
		return Number
	}
	g := Guess{options: &noOptions, isBool: true, styles: pointStyles | commaStyles, calendars: knownCalendars()}
	switch g.Add(text, false); {
	case g.styles != 0:
		return Number
	case g.isText():
		return Text
	}
	return Value
}
