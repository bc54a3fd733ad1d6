package draw

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot/vg"
)

func TestTickLabels(t *testing.T) {
	at := func(text string) float64 {
		moment, err := time.Parse(time.DateTime, text)
		if err != nil {
			t.Fatal(err)
		}
		return float64(moment.Unix())
	}
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		axis     Axis
		from, to float64
		want     string
	}{
		{Axis{}, 0, 1.2e6, "0|200k|400k|600k|800k|1M|1.2M"},
		{Axis{}, -0.3, 0.3, "−0.3|−0.2|−0.1|0|0.1|0.2|0.3"},
		{Axis{}, 1_000_000, 1_000_002, "1,000,000|1,000,000.5|1,000,001|1,000,001.5|1,000,002"},
		{Axis{}, 0, 3e-7, "0|5e−8|1e−7|1.5e−7|2e−7|2.5e−7|3e−7"},
		{Axis{Whole: true}, 2011.9, 2014.1, "2012|2013|2014"},
		{Axis{Scale: Log}, 0.5, 2e5, "1|10|100|1k|10k|100k"},
		{Axis{Scale: Log}, 8, 120, "10|20|50|100"},
		{Axis{Scale: Calendar}, at("2012-11-20 00:00:00"), at("2013-03-10 00:00:00"), "Dec 2012|Jan 2013|Feb|Mar"},
		{Axis{Scale: Calendar, Zone: newYork}, at("2013-11-03 04:00:00"), at("2013-11-03 08:00:00"), "00:00 3 Nov 2013|01:00|01:00|02:00|03:00"},
		{Axis{Scale: Clock}, 0, 20 * hour, "00:00|03:00|06:00|09:00|12:00|15:00|18:00"},
	} {
		var labels []string
		for _, tick := range c.axis.ticks(c.from, c.to, 7) {
			labels = append(labels, strings.ReplaceAll(tick.Label, "\n", " "))
		}
		if got := strings.Join(labels, "|"); got != c.want {
			t.Errorf("%v to %v: got %s, want %s", c.from, c.to, got, c.want)
		}
	}
}

func TestEveryRangeHasDistinctLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		from := math.Pow(10, 40*random.Float64()-20)
		to := from * (1 + math.Pow(10, 16*random.Float64()-8))
		for _, axis := range []Axis{{}, {Scale: Log}} {
			ticks := axis.ticks(from, to, 3+random.IntN(8))
			labels := map[string]bool{}
			for _, tick := range ticks {
				labels[tick.Label] = true
			}
			if len(ticks) < 2 || len(labels) < len(ticks) {
				t.Fatalf("%v to %v on scale %d: %v", from, to, axis.Scale, ticks)
			}
		}
	}
}

func TestCategoryLabelsNeverCollide(t *testing.T) {
	for _, name := range []string{"UA", "Endeavor Air Inc.", "東京都千代田区丸の内", strings.Repeat("long", 500)} {
		for _, count := range []int{1, 5, 16, 60, 400} {
			axis := Axis{Scale: Category, Categories: make([]string, count)}
			for i := range axis.Categories {
				axis.Categories[i] = name
			}
			ticks, slanted := axis.bottomCategories(vg.Point{X: 500, Y: 250})
			needed := tickStyle().Width(ticks[0].Label)
			if slanted {
				needed = tickStyle().Font.Size
			}
			if needed*vg.Length(len(ticks)) > 500 {
				t.Errorf("%d labels of %.20q take %v each", len(ticks), ticks[0].Label, needed)
			}
		}
	}
}
