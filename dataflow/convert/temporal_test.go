package convert

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/dataflow/types"
)

func TestCalendarAgreesWithTime(t *testing.T) {
	if first, last := Days(MinYear, 1, 1), Days(MaxYear, 12, 31); first != MinDay || last != MaxDay {
		t.Errorf("the days run from %d to %d", first, last)
	}
	for days := int64(-1<<31 + 7); days < 1<<31-7; days += 1 + max(days, -days)/100_000*97 {
		moment, d := time.Unix(days*86400, 0).UTC(), int32(days)
		year, month, day := Civil(d)
		isoYear, week := ISOWeek(d)
		wantYear, wantWeek := moment.ISOWeek()
		if year != moment.Year() || month != int(moment.Month()) || day != moment.Day() || Days(year, month, day) != d ||
			Weekday(d)%7 != int(moment.Weekday()) || YearDay(d) != moment.YearDay() || isoYear != wantYear || week != wantWeek ||
			(day == DaysInMonth(year, month)) != (moment.AddDate(0, 0, 1).Day() == 1) {
			t.Fatalf("day %d is %v, not %d-%d-%d", days, moment, year, month, day)
		}
	}
}

func TestTimestampsRoundTrip(t *testing.T) {
	pattern, _ := CompilePattern("%a %d %B %Y, %I:%M:%S.%f %p (%j)")
	weeks, _ := CompilePattern("%G-W%V-%u %T.%f")
	rapid.Check(t, func(t *rapid.T) {
		micros := rapid.Int64Range(-60e9, 250e9).Draw(t, "seconds")*1e6 + rapid.Int64Range(0, 999999).Draw(t, "micros")
		moment := time.UnixMicro(micros).UTC()
		text := AppendTimestamp(nil, micros)
		if got, _, ok := ParseTimestamp(text); string(text) != moment.Format("2006-01-02 15:04:05.999999") || !ok || got != micros {
			t.Fatalf("%v is written as %s and read as %d", moment, text, got)
		}
		text = pattern.Append(nil, micros, nil)
		if got, ok := pattern.Parse(text); string(text) != moment.Format("Mon 02 January 2006, 03:04:05.000000 PM (002)") || !ok || got != micros {
			t.Fatalf("%v is written as %s and read as %d", moment, text, got)
		}
		if got, ok := weeks.Parse(weeks.Append(nil, micros, nil)); !ok || got != micros {
			t.Fatalf("%v by its week is read as %d", moment, got)
		}
	})
}

func TestZonesAgreeWithTime(t *testing.T) {
	for _, name := range []string{"America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Kolkata"} {
		zone, err := LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		for seconds := int64(-3e9); seconds < 5e9; seconds += 50_021 {
			instant := seconds * 1e6
			_, want := time.Unix(seconds, 0).In(zone.Location()).Zone()
			wall := instant + zone.Offset(instant)
			back := zone.ToUTC(wall)
			if wall-instant != int64(want)*1e6 || back > instant || back+zone.Offset(back) != wall {
				t.Fatalf("%s at %d: wall clock %d, and back %d", name, instant, wall, back)
			}
		}
	}
}

func TestTextIsReadAndWritten(t *testing.T) {
	newYork := types.Zoned("America/New_York")
	for _, c := range []struct {
		t          types.Type
		text, want string
	}{
		{newYork, "2013-11-03 01:30", "2013-11-03 01:30:00-04"},
		{newYork, "2013-03-10 02:30", "2013-03-10 03:30:00-04"},
		{newYork, "2300-03-11 02:30", "2300-03-11 03:30:00-04"},
		{newYork, "2013-01-01T05:30:00+05:30", "2012-12-31 19:00:00-05"},
		{types.Timestamp, "2013/1/2 3:04:05.1234567Z", "2013-01-02 03:04:05.123456"},
		{types.Timestamp, "2013-01-31 24:00:00", "2013-02-01 00:00:00"},
		{types.Timestamp, "2013-01-31 23:60:00", ""},
		{types.Timestamp, "2013-01-31 10:00:00+", ""},
		{types.Date, "2013-02-29", ""},
		{types.Date, "13-02-01", ""},
		{types.Date, "-0044-03-15", "-0044-03-15"},
		{types.Time, "5:30.5", ""},
		{types.Interval, "1.5 Hours", "01:30:00"},
		{types.Interval, "14 months 1 day -100:00:01.5", "1 year 2 months 1 day -100:00:01.5"},
		{types.Interval, "2 weeks ago", "-14 days"},
		{types.Interval, "1.5 months", "1 month 15 days"},
		{types.Interval, "3", ""},
		{types.Interval, "9999999999 days", ""},
		{types.Binary, `a\x00\xff`, `a\x00\xFF`},
		{types.Decimal(5, 2), "1.005", ""},
		{types.Float64, "1e16", "1e+16"},
		{types.Float64, "-Infinity", "-inf"},
		{types.Float32, "0.1", "0.1"},
	} {
		stored, ok := ParseText(c.t, []byte(c.text))
		if ok != (c.want != "") || ok && Text(c.t, stored) != c.want {
			t.Errorf("%q as %s: got %s, %v; want %q", c.text, c.t, Text(c.t, stored), ok, c.want)
		}
	}
}
