package types

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // named zones must work on a machine that has no zone files
)

var (
	defaultZone atomic.Pointer[string]
	locations   sync.Map
)

// Location returns the rules of an IANA zone. The host's own zone is never used.
func Location(zone string) (*time.Location, error) {
	if known, ok := locations.Load(zone); ok {
		return known.(*time.Location), nil
	}
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "" || zone == "Local" {
		return nil, fmt.Errorf("unknown time zone %q; use an IANA name such as America/New_York", zone)
	}
	locations.Store(zone, location)
	return location, nil
}

// DefaultZone returns the zone that applies where an expression names none. It starts as UTC.
func DefaultZone() string {
	if zone := defaultZone.Load(); zone != nil {
		return *zone
	}
	return "UTC"
}

// SetDefaultZone changes DefaultZone for the steps that are built afterwards.
func SetDefaultZone(zone string) error {
	if _, err := Location(zone); err != nil {
		return err
	}
	defaultZone.Store(&zone)
	return nil
}
