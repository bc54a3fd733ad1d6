package convert

import (
	"math"
	"strings"
	"sync"
	"time"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Zone converts between instants and wall-clock time. It is safe for concurrent use.
// A nil Zone is UTC, and so also serves for timestamps that have no zone.
type Zone struct {
	location *time.Location
	// periods follow each other from tableStart. first gives, for each bucket of time, where to start looking.
	periods []period
	first   [tableBuckets]uint16
}

// period is a stretch of time with one offset from UTC.
type period struct {
	end     int64 // the first instant after it
	wallEnd int64 // the first wall-clock time that it does not decide
	offset  int64
}

// The table covers 1898 to 2112 in buckets of 51 days. Other years ask package time.
const (
	bucketBits   = 42
	tableBuckets = 1536
	tableStart   = -512 << bucketBits
	tableEnd     = tableStart + tableBuckets<<bucketBits
)

var zones sync.Map

// LoadZone returns the zone of an IANA name, or of a fixed offset east of Greenwich such as +05:30 or -08.
// It returns nil for UTC.
func LoadZone(name string) (*Zone, error) {
	if name == "UTC" {
		return nil, nil
	}
	if known, ok := zones.Load(name); ok {
		return known.(*Zone), nil
	}
	name = strings.Clone(name)
	location, err := types.Location(name)
	if offset, ok := parseOffset([]byte(name)); ok {
		location, err = time.FixedZone(name, int(offset/types.MicrosPerSecond)), nil
	}
	if err != nil {
		return nil, err
	}
	zone := newZone(location)
	zones.Store(name, zone)
	return zone, nil
}

// ZoneOf returns the zone of a timestamp type, which was checked when the type was made. It is nil if there is none.
func ZoneOf(t types.Type) *Zone {
	if t.Zone == "" {
		return nil
	}
	zone, _ := LoadZone(t.Zone)
	return zone
}

func newZone(location *time.Location) *Zone {
	z := &Zone{location: location}
	for at := int64(tableStart - 2*types.MicrosPerDay); at < tableEnd+2*types.MicrosPerDay; {
		p := z.periodAt(at)
		z.periods, at = append(z.periods, p), p.end
	}
	i := 0
	for bucket := range z.first {
		for z.periods[i].end <= tableStart+int64(bucket)<<bucketBits-types.MicrosPerDay {
			i++
		}
		z.first[bucket] = uint16(i)
	}
	return z
}

func (z *Zone) periodAt(instant int64) period {
	t := time.UnixMicro(instant).In(z.location)
	_, seconds := t.Zone()
	p := period{end: math.MaxInt64, wallEnd: math.MaxInt64, offset: int64(seconds) * types.MicrosPerSecond}
	if _, end := t.ZoneBounds(); !end.IsZero() {
		// On the last day of a leap year, package time may report an end that has passed.
		if !end.After(t) {
			end = t.Add(24 * time.Hour)
		}
		_, next := end.Zone()
		p.end = end.UnixMicro()
		p.wallEnd = p.end + int64(max(seconds, next))*types.MicrosPerSecond
	}
	return p
}

// Location returns the zone as package time knows it.
func (z *Zone) Location() *time.Location {
	if z == nil {
		return time.UTC
	}
	return z.location
}

// Offset returns the microseconds by which the wall clock is ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	offset, _ := z.OffsetUntil(instant)
	return offset
}

// OffsetUntil is Offset, and also returns an instant before which the offset does not change.
func (z *Zone) OffsetUntil(instant int64) (offset, end int64) {
	if z == nil {
		return 0, math.MaxInt64
	}
	bucket := uint64(instant-tableStart) >> bucketBits
	if bucket >= tableBuckets {
		p := z.periodAt(instant)
		return p.offset, p.end
	}
	i := z.first[bucket]
	for instant >= z.periods[i].end {
		i++
	}
	return z.periods[i].offset, z.periods[i].end
}

// ToUTC returns the instant of a wall-clock time. A repeated time means the earlier instant,
// and a skipped one moves forward by the gap.
func (z *Zone) ToUTC(wall int64) int64 {
	if z == nil {
		return wall
	}
	bucket := uint64(wall-tableStart) >> bucketBits
	if bucket >= tableBuckets {
		p := z.periodAt(wall - types.MicrosPerDay)
		for range 3 {
			if wall >= p.wallEnd {
				p = z.periodAt(p.end)
			}
		}
		return wall - p.offset
	}
	i := z.first[bucket]
	for wall >= z.periods[i].wallEnd {
		i++
	}
	return wall - z.periods[i].offset
}
