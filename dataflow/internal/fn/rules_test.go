package fn_test

import (
	"strings"
	"testing"
)

// The rules in which we differ from DuckDB, or which it has no function for. Package eval checks the rest against it.
func TestRules(t *testing.T) {
	const (
		firstPass  = "at_zone(timestamp '2013-11-03 05:30', 'America/New_York')"
		secondPass = "at_zone(timestamp '2013-11-03 06:30', 'America/New_York')"
		dayBefore  = "at_zone(timestamp '2013-11-02 16:00', 'America/New_York')"
	)
	for _, c := range [][2]string{
		{"[1 / 0, 1 // 0, 1 % 0, 1.5 % 0, ln(-1), pow(-8, 0.5), pow(0, -1)]", "[NULL, NULL, NULL, NULL, NULL, NULL, NULL]"},
		{"7.5 // 2", "3.0"},
		{"[2.5::int, (-2.5)::int, '2.5'::int, 0.49999999999999994::int]", "[3, -3, 3, 0]"},
		{"0.1::decimal(3,1) + 0.2", "0.3"},
		{"1.005::decimal(4,2)", "1.01"},
		{"typeof(1::float32 + 1) || typeof(1::float32 * 2::float32) || typeof(1::int + 1::int)", "float64float32int64"},
		{"trunc(0.29, 2)", "0.29"},
		{"'[' || trim('\u00a0\ta\u2003') || ']'", "[a]"},
		{"[split_part('a,b', ',', 3), regexp_extract('a', 'b'), regexp_extract('a', '(b)?', 1)]", "[NULL, NULL, NULL]"},
		{`'a\b' like 'a\b'`, "true"},
		{"regexp_replace('ab', '(?P<x>b)', '${x}$$$1x')", "ab$bx"},
		{"date_trunc('hour', " + firstPass + ")", "2013-11-03 01:00:00-04"},
		{"date_trunc('hour', " + secondPass + ")", "2013-11-03 01:00:00-05"},
		{"date_trunc('day', " + secondPass + ")", "2013-11-03 00:00:00-04"},
		{"date_trunc('month', " + secondPass + ")", "2013-11-01 00:00:00-04"},
		{dayBefore + " + interval '1 day'", "2013-11-03 12:00:00-05"},
		{dayBefore + " + interval '24 hours'", "2013-11-03 11:00:00-05"},
		{"[hour(" + secondPass + "), time_diff('minute', " + firstPass + ", " + secondPass + ")]", "[1, 60]"},
		{"format(" + secondPass + ", '%H:%M%z')", "01:30-05"},
		{"to_utc(timestamp '2013-03-10 02:30', 'America/New_York')", "2013-03-10 07:30:00"},
		{"to_utc(timestamp '2013-03-10 02:30', '+05:45')", "2013-03-09 20:45:00"},
		{"time_diff('day', timestamp '2010-01-01 23:50', timestamp '2010-01-02 00:10')", "0"},
		{"time_diff('day', timestamp '2010-01-01 23:50', date '2010-01-02')", "1"},
		{"time_bucket(3600, timestamp '1969-12-31 23:59:59')", "1969-12-31 23:00:00"},
		{"parse_timestamp('2013-01-01 05:30 +0530', '%F %R %z')", "2013-01-01 00:00:00+00"},
		{`json_get('{"a b": [1, {"c": "\u00e9]"}], "d": null}', '$."a b"[-1].c')`, "é]"},
		{"case when x <> 'a' then x::int end from (values ('a'), ('1')) t(x)", "NULL, 1"},
		{"x from (values ('a'), ('1')) t(x) where x <> 'a' and x::int = 1", "1"},
		{"count(distinct random()) from range(50)", "50"},
	} {
		if got, err := answer(t, "select "+c[0]); err != nil || got != c[1] {
			t.Errorf("%s gives %s, not %s: %v", c[0], got, c[1], err)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for _, c := range [][2]string{
		{"lenght('a')", `the nearest is "length"`},
		{"log(2)", "use ln, log10 or log2"},
		{"substr('a')", "substr(s, start[, length]) cannot take 1 argument"},
		{"upper(1)", "s must be a string, but 1 is int64"},
		{"'1' + 1", "'1' is string and 1 is int64"},
		{"1 = '1'", "no common type"},
		{"date '2013-01-01' < 'soon'", `"soon" is not a valid date`},
		{"hour(date '2013-01-01')", "has no time of day"},
		{"year(time '10:00')", "must be a date or a timestamp"},
		{"time '10:00' + interval '1 day'", "cannot take days"},
		{"time_diff('hour', date '2013-01-01', time '10:00')", "does not work on these types"},
		{"date_part('yaer', date '2013-01-01')", `the nearest is "year"`},
		{"to_utc(timestamp '2013-01-01', 'Mars/Olympus')", "unknown time zone"},
		{"regexp_like('a', '(')", "missing closing )"},
		{"regexp_replace('a', 'a', '$2')", "no group 2"},
		{"parse_date('2013', 'yyyy')", "has no field"},
		{"x + 1 from (values (9223372036854775807)) t(x)", "x + 1 fails for 9223372036854775807: the result overflows int64"},
		{"x::int from (values ('1'), ('one')) t(x)", `cast(x as int32) fails for "one"`},
		{"make_date(2013, 2, x) from (values (28), (29)) t(x)", "fails for 29: there is no such date"},
		{"date '2013-01-01' + interval '1 day' * 4000000000000", "overflows"},
		{"time_diff('second', from_micros(-9000000000000000000), from_micros(9000000000000000000)) in (1)", "overflows"},
		{"substr('abc', 1, -1)", "the length is negative"},
		{"repeat('abc', 100000000)", "longer than the limit"},
		{"lpad('a', 9223372036854775807, 'x')", "longer than the limit"},
		{"json_get('{', 'a')", "not valid JSON"},
		{"error('stop here')", "stop here"},
	} {
		if got, err := answer(t, "select "+c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s gives %s, %v; want an error with %q", c[0], got, err, c[1])
		}
	}
}
