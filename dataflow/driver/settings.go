package driver

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// Settings are the resources of a run and the ways in which it reports. Zero values mean the defaults.
type Settings struct {
	// Workers is the number of goroutines that compute. The default is one for each core.
	Workers int
	// Memory is the budget, in bytes, past which operators spill to disk.
	// The default is a safe share of the machine's or the container's memory.
	Memory int64
	// SpillDir is where spill files go.
	SpillDir string
	// Progress is called a few times a second during a run that lasts, and once more with Done set.
	Progress func(Progress)
	// Notice receives one-line remarks for the user, such as what a reader skipped.
	Notice func(string)
}

// Progress says how far a run has come.
type Progress struct {
	// Label names what is being worked on.
	Label string
	// Rows and Bytes count what has been read.
	Rows, Bytes int64
	// Share is the part that is done, from 0 to 1, or negative if unknown.
	Share   float64
	Elapsed time.Duration
	Done    bool
}

// Gauged is a Scanner that can say how far it has come. It is asked from another goroutine while it reads.
type Gauged interface {
	// Gauge returns the bytes read so far, and the part that is done from 0 to 1, or a negative number if unknown.
	Gauge() (bytes int64, share float64)
}

var defaults struct {
	sync.Mutex
	Settings
}

// Configure changes the settings of every run in this process, where a context does not override them.
func Configure(change func(*Settings)) {
	defaults.Lock()
	defer defaults.Unlock()
	change(&defaults.Settings)
}

type settingsKey struct{}

// WithSettings returns a context whose runs have their settings changed.
func WithSettings(ctx context.Context, change func(*Settings)) context.Context {
	outer, _ := ctx.Value(settingsKey{}).(func(*Settings))
	return context.WithValue(ctx, settingsKey{}, func(s *Settings) {
		if outer != nil {
			outer(s)
		}
		change(s)
	})
}

// SettingsOf returns the settings for a run under ctx.
func SettingsOf(ctx context.Context) Settings {
	defaults.Lock()
	settings := defaults.Settings
	defaults.Unlock()
	if change, ok := ctx.Value(settingsKey{}).(func(*Settings)); ok {
		change(&settings)
	}
	return settings
}

// Notify gives the user a one-line remark, if anything listens.
func Notify(ctx context.Context, format string, args ...any) {
	if notice := SettingsOf(ctx).Notice; notice != nil {
		notice(fmt.Sprintf(format, args...))
	}
}
