package convert

import "github.com/rowmill/rowmill/dataflow/types"

// The years, and the days since 1970, within which every moment fits a timestamp. The year 0 is 1 BC.
const (
	MinYear = -290_000
	MaxYear = 290_000
	MinDay  = -106_639_853
	MaxDay  = 105_201_162
)

// The calendar arithmetic is that of Neri and Schneider, "Euclidean affine functions and their application to
// calendar algorithms". It counts from a 1 March so early that no int32 day is negative.
const (
	shiftEras  = 14_700
	shiftYears = 400 * shiftEras
	shiftDays  = 719_468 + 146_097*shiftEras
)

// Civil returns the Gregorian date of a number of days since 1970-01-01.
func Civil(days int32) (year, month, day int) {
	quarterDays := 4*uint64(int64(days)+shiftDays) + 3
	inCentury := 2_939_745 * (quarterDays%146_097 | 3)
	sinceMarch := uint32(inCentury) / (4 * 2_939_745)
	packed := 2141*sinceMarch + 197_913
	nextYear := int((sinceMarch + 206) >> 9) // 1 in January and February
	year = int(100*(quarterDays/146_097)+inCentury>>32) - shiftYears + nextYear
	return year, int(packed>>16) - 12*nextYear, int(packed&0xFFFF/2141) + 1
}

// Days returns the days from 1970-01-01 to a valid date.
func Days(year, month, day int) int32 {
	early := (14 - month) >> 2 / 3 // 1 in January and February
	y, m := uint64(year+shiftYears-early), uint64(month+12*early)
	return int32(1461*y/4-y/100+y/400+(979*m-2919)/32-shiftDays) + int32(day) - 1
}

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year&3 == 0 && (year%100 != 0 || year&15 == 0):
		return 29
	}
	return 28
}

// MakeDate returns the days since 1970-01-01, and false if there is no such date.
func MakeDate(year, month, day int64) (int32, bool) {
	if uint64(year-MinYear) > MaxYear-MinYear || uint64(month-1) > 11 ||
		uint64(day-1) > 27 && uint64(day-1) >= uint64(DaysInMonth(int(year), int(month))) {
		return 0, false
	}
	return Days(int(year), int(month), int(day)), true
}

// SplitTimestamp returns a timestamp's day, and the microseconds since that day's midnight.
func SplitTimestamp(micros int64) (days int32, clock int64) {
	whole := micros / types.MicrosPerDay
	clock = micros - whole*types.MicrosPerDay
	return int32(whole + clock>>63), clock + clock>>63&types.MicrosPerDay
}

// Weekday returns the day of the week, from 1 for Monday to 7 for Sunday.
func Weekday(days int32) int { return int(uint64(int64(days)+3+7<<31)%7) + 1 }

// YearDay returns the day of the year, from 1.
func YearDay(days int32) int {
	year, _, _ := Civil(days)
	return int(days-Days(year, 1, 1)) + 1
}

// ISOWeek returns the ISO 8601 week of a day, and the year that the week belongs to.
func ISOWeek(days int32) (year, week int) {
	thursday := days + int32(4-Weekday(days))
	year, _, _ = Civil(thursday)
	return year, int(thursday-Days(year, 1, 1))/7 + 1
}

// AddMonths moves a date by whole months, to the month's last day if it is too short. It gives false out of range.
func AddMonths(days int32, months int64) (int32, bool) {
	year, month, day := Civil(days)
	total := uint64(int64(year-MinYear)*12 + int64(month-1) + months)
	if total >= (MaxYear-MinYear+1)*12 {
		return 0, false
	}
	year, month = int(total/12)+MinYear, int(total%12)+1
	return Days(year, month, min(day, DaysInMonth(year, month))), true
}
