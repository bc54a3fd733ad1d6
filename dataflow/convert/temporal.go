package convert

import (
	"encoding/binary"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Shape says what the text of a timestamp held besides its date.
type Shape uint8

// The bits of a Shape.
const (
	HasClock   Shape = 1 << iota // a time of day
	HasOffset                    // Z or an offset, so the value is an instant in UTC
	LostDigits                   // digits below the microsecond, other than zeros, which were cut
)

// cutNumber reads from least to most digits.
func cutNumber(text []byte, least, most int) (value int64, rest []byte, ok bool) {
	n := 0
	for ; n < most && n < len(text) && isDigit(text[n]); n++ {
		value = value*10 + int64(text[n]-'0')
	}
	return value, text[n:], n >= least
}

func startsWith(text []byte, c byte) bool { return len(text) > 0 && text[0] == c }

// ParseDate reads a date such as 2013-01-31. The year has at least four digits; 2013-1-31 and 2013/01/31 work too.
func ParseDate(text []byte) (int32, bool) {
	days, rest, ok := cutDate(text)
	return days, ok && len(rest) == 0
}

func cutDate(text []byte) (days int32, rest []byte, ok bool) {
	if len(text) >= 10 && text[4] == '-' && text[7] == '-' {
		word := binary.LittleEndian.Uint64(text)
		word = word&0xFFFFFFFF | word>>8&0xFFFF00000000 | uint64(binary.LittleEndian.Uint16(text[8:]))<<48
		if n, ok := EightDigits(word); ok {
			days, ok = MakeDate(int64(n/10000), int64(n/100%100), int64(n%100))
			return days, text[10:], ok
		}
	}
	text, negative := cutSign(text)
	year, text, ok := cutNumber(text, 4, 6)
	if !ok || !startsWith(text, '-') && !startsWith(text, '/') {
		return 0, nil, false
	}
	if negative {
		year = -year
	}
	mark := text[0]
	month, text, ok := cutNumber(text[1:], 1, 2)
	if !ok || !startsWith(text, mark) {
		return 0, nil, false
	}
	day, rest, _ := cutNumber(text[1:], 1, 2)
	days, ok = MakeDate(year, month, day)
	return days, rest, ok
}

// ParseTime reads a time of day such as 5:30, 05:30:00 or 05:30:00.25. Digits below the microsecond are cut.
func ParseTime(text []byte) (int64, bool) {
	micros, _, rest, ok := cutClock(text)
	return micros, ok && len(rest) == 0 && micros < types.MicrosPerDay
}

// cutClock reads a time up to 24:00:00.
func cutClock(text []byte) (micros int64, shape Shape, rest []byte, ok bool) {
	var hour, minute, second int64
	if len(text) >= 8 && text[2] == ':' && text[5] == ':' {
		const colons = 0x0000_0A00_000A_0000
		var n uint64
		n, ok = EightDigits(binary.LittleEndian.Uint64(text) - colons)
		hour, minute, second, text = int64(n/1e6), int64(n/1000%1000), int64(n%1000), text[8:]
	} else {
		if hour, text, ok = cutNumber(text, 1, 2); !ok || !startsWith(text, ':') {
			return 0, 0, nil, false
		}
		if minute, text, ok = cutNumber(text[1:], 2, 2); ok && startsWith(text, ':') {
			second, text, ok = cutNumber(text[1:], 2, 2)
		} else if startsWith(text, '.') {
			ok = false
		}
	}
	micros = ((hour*60+minute)*60 + second) * types.MicrosPerSecond
	if len(text) > 1 && text[0] == '.' && isDigit(text[1]) {
		var fraction int64
		fraction, shape, text = cutFraction(text[1:])
		micros += fraction
	}
	return micros, shape | HasClock, text, ok && minute < 60 && second < 60 && micros <= types.MicrosPerDay
}

// cutFraction reads the digits after a point as millionths.
func cutFraction(text []byte) (micros int64, shape Shape, rest []byte) {
	micros, rest, _ = cutNumber(text, 0, 6)
	micros *= int64(powersOfTen[6-(len(text)-len(rest))].Lo)
	for ; len(rest) > 0 && isDigit(rest[0]); rest = rest[1:] {
		if rest[0] != '0' {
			shape = LostDigits
		}
	}
	return micros, shape, rest
}

// ParseTimestamp reads a date, then optionally a space or T and a time, then optionally Z, UTC or an offset.
// With an offset the result is the instant in UTC, and otherwise the wall-clock time.
func ParseTimestamp(text []byte) (micros int64, shape Shape, ok bool) {
	wall, offset, shape, ok := ParseWallClock(text)
	return wall - offset, shape, ok
}

// ParseWallClock is ParseTimestamp, but returns the time as it is written and its offset apart.
func ParseWallClock(text []byte) (wall, offset int64, shape Shape, ok bool) {
	days, text, ok := cutDate(text)
	wall = int64(days) * types.MicrosPerDay
	if !ok || len(text) == 0 || text[0] != ' ' && text[0]|0x20 != 't' {
		return wall, 0, 0, ok && len(text) == 0
	}
	clock, shape, text, ok := cutClock(text[1:])
	if ok && len(text) > 0 {
		if text[0] == ' ' {
			text = text[1:]
		}
		offset, ok = parseOffset(text)
		shape |= HasOffset
	}
	return wall + clock, offset, shape, ok
}

func parseOffset(text []byte) (int64, bool) {
	offset, rest, ok := cutOffset(text)
	return offset, ok && len(rest) == 0
}

// cutOffset reads Z, UTC, +5, +05, +0530, +05:30 or +05:30:15.
func cutOffset(text []byte) (micros int64, rest []byte, ok bool) {
	switch {
	case len(text) > 0 && text[0]|0x20 == 'z':
		return 0, text[1:], true
	case len(text) >= 3 && equalFold(asString(text[:3]), "utc"):
		return 0, text[3:], true
	}
	digits, negative := cutSign(text)
	hours, rest, ok := cutNumber(digits, 1, 2)
	ok, micros = ok && len(digits) < len(text) && hours < 24, hours*types.MicrosPerHour
	for _, unit := range [...]int64{types.MicrosPerMinute, types.MicrosPerSecond} {
		next := rest
		if startsWith(next, ':') {
			next = next[1:]
		}
		count, after, found := cutNumber(next, 2, 2)
		if !found || count > 59 {
			break
		}
		micros, rest = micros+count*unit, after
	}
	if negative {
		micros = -micros
	}
	return micros, rest, ok
}

// AppendDate appends a date as 2013-01-31.
func AppendDate(dst []byte, days int32) []byte {
	year, month, day := Civil(days)
	if uint(year) > 9999 {
		return appendTwo(append(appendTwo(append(appendYear(dst, year), '-'), month), '-'), day)
	}
	word := digitsOf(uint64(year*10000+month*100+day)) | 0x3030303030303030
	dst = binary.LittleEndian.AppendUint64(dst, word&0xFFFFFFFF|word<<8&0xFFFF0000000000|'-'<<32|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(word>>48))
}

func appendYear(dst []byte, year int) []byte {
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	return appendPadded(dst, int64(year), 4)
}

func appendTwo(dst []byte, n int) []byte {
	return append(dst, byte('0'+uint(n)/10), byte('0'+uint(n)%10))
}

// AppendTime appends a time of day as 05:30:00, with a fraction if it has one.
func AppendTime(dst []byte, micros int64) []byte {
	seconds := uint64(micros) / 1e6
	word := digitsOf(seconds/3600%100*1e6+seconds/60%60*1000+seconds%60) | 0x3030_3A30_303A_3030
	return appendFraction(binary.LittleEndian.AppendUint64(dst, word), int64(uint64(micros)%1e6))
}

// AppendTimestamp appends a wall-clock timestamp as 2013-01-31 05:30:00.
func AppendTimestamp(dst []byte, micros int64) []byte {
	days, clock := SplitTimestamp(micros)
	return AppendTime(append(AppendDate(dst, days), ' '), clock)
}

// AppendZoned appends an instant as the zone's clock shows it, with the offset: 2013-01-31 00:30:00-05.
func AppendZoned(dst []byte, instant int64, zone *Zone) []byte {
	offset := zone.Offset(instant)
	return appendOffset(AppendTimestamp(dst, instant+offset), offset, false)
}

func appendOffset(dst []byte, micros int64, withMinutes bool) []byte {
	sign, seconds := byte('+'), int(micros/types.MicrosPerSecond)
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	dst = appendTwo(append(dst, sign), seconds/3600)
	if withMinutes || seconds%3600 != 0 {
		dst = appendTwo(append(dst, ':'), seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendTwo(append(dst, ':'), seconds%60)
	}
	return dst
}
