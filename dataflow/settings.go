package dataflow

import (
	"context"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
)

// WithWorkers returns a context whose runs use that many workers. One worker runs everything in sequence.
func WithWorkers(ctx context.Context, workers int) context.Context {
	return driver.WithSettings(ctx, func(s *driver.Settings) { s.Workers = workers })
}

// WithMemory returns a context whose runs spill to disk past that many bytes.
func WithMemory(ctx context.Context, bytes int64) context.Context {
	return driver.WithSettings(ctx, func(s *driver.Settings) { s.Memory = bytes })
}

// SetWorkers is WithWorkers for every later run. Zero means one for each core.
func SetWorkers(workers int) { driver.Configure(func(s *driver.Settings) { s.Workers = workers }) }

// SetMemory is WithMemory for every later run. Zero means half of the machine's or the container's memory.
func SetMemory(bytes int64) { driver.Configure(func(s *driver.Settings) { s.Memory = bytes }) }

// SetZone sets the IANA zone of now() and of timestamptz for the steps that are built afterwards. It starts as UTC.
func SetZone(zone string) error { return types.SetDefaultZone(zone) }
