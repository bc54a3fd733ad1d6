package draw

import (
	"math"
	"sort"
	"strings"
	"unicode"

	stdfont "golang.org/x/image/font"
	"golang.org/x/text/width"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// maxTextRunes bounds the work of measuring, and the size of a picture, whatever the data holds.
const maxTextRunes = 300

func textStyle(size vg.Length, shade ink) text.Style {
	return text.Style{
		Color:   shade,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		YAlign:  text.YTop,
		Handler: typesetter{text.Plain{Fonts: font.DefaultCache}},
	}
}

func tickStyle() text.Style  { return textStyle(9, mutedInk) }
func labelStyle() text.Style { return textStyle(10, fullInk) }
func noteStyle() text.Style  { return textStyle(8.5, mutedInk) }

func headingStyle(size vg.Length) text.Style {
	style := textStyle(size, fullInk)
	style.Font.Weight = stdfont.WeightBold
	return style
}

func aligned(style text.Style, x text.XAlignment, y text.YAlignment) text.Style {
	style.XAlign, style.YAlign = x, y
	return style
}

func lineHeight(style text.Style) vg.Length { return style.FontExtents().Height }

// write draws text so that its box is aligned on a point. gonum's own convention puts it lower by the descent.
func write(c draw.Canvas, style text.Style, at vg.Point, s string) {
	descent := style.FontExtents().Descent
	sin, cos := math.Sincos(style.Rotation)
	c.FillText(style, at.Add(vg.Point{X: -descent * vg.Length(sin), Y: descent * vg.Length(cos)}), s)
}

// typesetter is gonum's plain text, with room for the wide characters that a browser takes from other fonts.
// In SVG it anchors text by its aligned end, so that it stays in place whichever font is used.
type typesetter struct{ text.Plain }

func (t typesetter) Box(s string, f font.Font) (w, height, depth vg.Length) {
	wide := 0
	narrow := strings.Map(func(r rune) rune {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			wide++
			return -1
		}
		return r
	}, s)
	w, height, depth = t.Plain.Box(narrow, f)
	return w + vg.Length(wide)*f.Size, height, depth
}

func (t typesetter) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	face := t.Fonts.Lookup(style.Font, style.Font.Size)
	extents := face.Extents()
	baseline := style.Height(s)*vg.Length(1+style.YAlign) - extents.Descent - extents.Ascent
	c.Push()
	defer c.Pop()
	c.SetColor(style.Color)
	c.Translate(at)
	c.Rotate(style.Rotation)
	for _, line := range t.Lines(s) {
		if svg := asSVG(c); svg != nil {
			svg.text(face, vg.Point{Y: baseline}, line, style.XAlign)
		} else {
			c.FillString(face, vg.Point{X: vg.Length(style.XAlign) * face.Width(line), Y: baseline}, line)
		}
		baseline -= extents.Height
	}
}

// Clean makes text from data fit to be one line of a picture.
func Clean(s string) string {
	var line strings.Builder
	count := 0
	for _, r := range s {
		if count++; count > maxTextRunes {
			return line.String() + "…"
		}
		switch {
		case unicode.IsSpace(r):
			r = ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Noncharacter_Code_Point):
			r = unicode.ReplacementChar
		}
		line.WriteRune(r)
	}
	return line.String()
}

// cut shortens text to a width by leaving out its middle, since names that are alike tend to differ at an end.
func cut(style text.Style, s string, room vg.Length) string {
	if s = Clean(s); style.Width(s) <= room {
		return s
	}
	runes := []rune(s)
	keeping := func(n int) string {
		return strings.TrimSpace(string(runes[:n-n/3])) + "…" + strings.TrimSpace(string(runes[len(runes)-n/3:]))
	}
	return keeping(sort.Search(len(runes)-1, func(n int) bool { return style.Width(keeping(n+1)) > room }))
}

// wrap breaks text between words into lines of a width. A word that is wider on its own is cut.
func wrap(style text.Style, s string, room vg.Length) string {
	var lines []string
	for word := range strings.FieldsSeq(Clean(s)) {
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+" "+word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, cut(style, word, room))
		}
	}
	return strings.Join(lines, "\n")
}

func fitsWrapped(style text.Style, s string, room vg.Length, lines int) bool {
	for word := range strings.FieldsSeq(s) {
		if style.Width(word) > room {
			return false
		}
	}
	return strings.Count(wrap(style, s, room), "\n") < lines
}
