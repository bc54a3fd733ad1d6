package types

// Int128 is a signed 128-bit integer in two's complement: a decimal's digits without the point.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Duration is a value of the interval type. Months and days stay apart because their lengths vary.
type Duration struct {
	Months, Days int32
	Micros       int64
}

// Microseconds in the units of the clock.
const (
	MicrosPerSecond int64 = 1_000_000
	MicrosPerMinute       = 60 * MicrosPerSecond
	MicrosPerHour         = 60 * MicrosPerMinute
	MicrosPerDay          = 24 * MicrosPerHour
)
