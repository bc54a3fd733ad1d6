package cells

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Clues are what a file's layout says about its values.
type Clues struct {
	// Semicolons says that they separate the fields, as is usual where the comma is the decimal mark.
	Semicolons bool
	// QuotedHeader says that the names have quotes that they do not need.
	QuotedHeader bool
}

// Doubt is the error for a column whose values can be read in two ways.
type Doubt struct {
	Column  int
	message string
}

func (d *Doubt) Error() string { return d.message }

// habits are what the columns that are beyond doubt say about the others.
type habits struct {
	Clues
	points styleSet
	orders map[string]bool
	bareNA bool
}

// Decide gives each column its format. A column in doubt has none, and is listed.
func Decide(guesses []*Guess, clues Clues) ([]Format, []*Doubt) {
	h := habitsOf(guesses, clues)
	formats := make([]Format, len(guesses))
	var doubts []*Doubt
	for i, g := range guesses {
		format, doubt := g.decide(h)
		if doubt != "" {
			doubts = append(doubts, &Doubt{i, fmt.Sprintf("column %q is ambiguous: %s", g.name, doubt)})
		}
		if g.declared != nil {
			format.Type = *g.declared
		}
		format.Declared = g.declared != nil || g.hasOwnPattern()
		format.Nulls, format.BareNA = g.options.Nulls, h.bareNA
		formats[i] = format
	}
	return formats, doubts
}

func habitsOf(guesses []*Guess, clues Clues) habits {
	h := habits{Clues: clues, orders: map[string]bool{}}
	quoting, bare := clues.QuotedHeader, false
	for _, g := range guesses {
		quoting, bare = quoting || g.needlessQuote, bare || g.bareText
		switch styles := g.likelyStyles(clues); {
		case g.values == 0 || g.isKeptAsText():
		case len(g.calendars) == 1:
			h.orders[g.calendars[0].order()] = true
		case g.marked == 0 || !g.hasDigit || styles == 0:
		case styles&commaStyles == 0:
			h.points |= pointStyles
		case styles&pointStyles == 0 && (styles&g.fractional != 0 || clues.Semicolons):
			h.points |= commaStyles
		}
	}
	h.bareNA = quoting && !bare
	return h
}

// likelyStyles narrows the styles that fit. Numbers such as 776 and 6,718 side by side, with never another count of
// digits after the comma, are grouped: decimals would either all have three places, or vary.
func (g *Guess) likelyStyles(clues Clues) styleSet {
	const enough, groupedByComma = 3, 1 << 1
	if g.styles&(groupedByComma|1) == groupedByComma && g.marked >= enough && g.small > 0 && g.large == 0 && !clues.Semicolons {
		return groupedByComma
	}
	return g.styles
}

func (g *Guess) isKeptAsText() bool {
	if g.declared != nil {
		return !g.declared.IsNumber() && !g.declared.IsTemporal()
	}
	return g.options.AllText && !g.hasOwnPattern()
}

func (g *Guess) decide(h habits) (format Format, doubt string) {
	wantsNumber := g.declared != nil && g.declared.IsNumber()
	switch {
	case g.isKeptAsText():
	case len(g.calendars) > 0 && !wantsNumber && (g.values > 0 || g.declared != nil || g.hasOwnPattern()):
		return g.decideTemporal(h)
	case g.options.QuotedIsText && g.bare == 0 && g.declared == nil:
	case g.styles != 0 && (g.hasDigit || wantsNumber):
		return g.decideNumber(h)
	case g.isBool && g.values > 0:
		return Format{Type: types.Bool}, ""
	case g.words > 0 && 4*g.words <= g.values:
		return Format{Type: types.String, Oddity: g.firstWord}, ""
	}
	return Format{Type: types.String}, ""
}

func (g *Guess) decideNumber(h habits) (Format, string) {
	styles := g.likelyStyles(h.Clues)
	if styles&pointStyles != 0 && styles&commaStyles != 0 {
		plain := styles&1 != 0
		switch {
		case g.marked == 0:
		case h.points == pointStyles || h.points == commaStyles:
			styles &= h.points
		case g.declared != nil && g.declared.IsInteger() && !plain:
			styles &= pointStyles
		case !plain || h.Semicolons && g.declared == nil:
			return Format{}, fmt.Sprintf("%s may have a decimal mark or a thousands mark; say which with %s, or with \".\"",
				g.example, spec.Spell("decimal_mark", ","))
		}
	}
	first := bits.TrailingZeros8(uint8(styles))
	format := Format{Type: types.Int64, Marks: numberStyles[first]}
	if g.fractional&(1<<first) != 0 {
		format.Type = types.Float64
		return format, ""
	}
	// Digits in groups, with never a fraction or a small number among them, may as well be telephones or addresses.
	certain := g.small > 0 || g.declared != nil || g.options.DecimalMark != ""
	if group := format.Marks.Group; !certain && (group == " " || group == "." && !h.Semicolons && h.points != commaStyles) {
		return Format{Type: types.String}, ""
	}
	return format, ""
}

func (g *Guess) decideTemporal(h habits) (Format, string) {
	chosen := g.calendars[0]
	order := chosen.order()
	if len(g.calendars) > 1 && order != "" && g.calendars[1].order() != "" {
		switch {
		case g.options.DayFirst != nil:
		case chosen.pattern[2] == '.' || h.orders["d"] && !h.orders["m"]:
		case h.orders["m"] && !h.orders["d"]:
			chosen = g.calendars[1]
		case g.datesDiffer:
			return Format{}, fmt.Sprintf("in %s the day or the month may come first; say which with %s, or with false",
				g.example, spec.Spell("day_first", true))
		}
		if !spec.Or(g.options.DayFirst, true) {
			chosen = g.calendars[1]
		}
	}
	format := Format{Type: types.Date, Pattern: chosen.pattern}
	switch {
	case chosen.timeOnly:
		format.Type = types.Time
	case g.offsets > 0:
		format.Type = types.Zoned(types.DefaultZone())
	case g.clocks > 0:
		format.Type = types.Timestamp
	}
	return format, ""
}

// Settings returns options under which the formats would be chosen again.
func Settings(names []string, formats []Format) []spec.Setting {
	var settings []spec.Setting
	points := map[string]bool{}
	for i, format := range formats {
		if format.Marks != (Marks{}) || format.Type.IsFloat() {
			points[cmp.Or(format.Marks.Point, ".")] = true
		}
		if format.Pattern != "" {
			settings = append(settings, spec.Setting{Name: "patterns", Value: []string{names[i], format.Pattern}})
		}
	}
	for point := range points {
		if len(points) == 1 {
			settings = append(settings, spec.Setting{Name: "decimal_mark", Value: point})
		}
	}
	return settings
}
