package exec

import (
	"sync"
	"time"

	"github.com/rowmill/rowmill/dataflow/driver"
)

// reading is a scan that is under way.
type reading struct {
	step   *step
	name   string
	rows   int64 // expected, or negative
	gauged driver.Gauged
}

// progress reports on a run that lasts.
type progress struct {
	report  func(driver.Progress)
	started time.Time
	timer   *time.Timer
	scans   int

	mu       sync.Mutex
	current  *reading
	finished int
	past     driver.Progress // of the scans that are finished
	reported bool
	stopped  bool
}

const progressInterval = 250 * time.Millisecond

func (p *progress) start(report func(driver.Progress), started time.Time) {
	if report == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.report, p.started = report, started
	p.timer = time.AfterFunc(progressInterval, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if !p.stopped {
			p.reported = true
			p.report(p.snapshot())
			p.timer.Reset(progressInterval)
		}
	})
}

func (p *progress) begin(current *reading) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = current
}

func (p *progress) gauge(scanner driver.Scanner) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current.gauged, _ = scanner.(driver.Gauged)
}

func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.past.Rows += p.current.step.rowsOut.Load()
	p.past.Bytes += p.current.step.bytesRead
	p.current = nil
	p.finished++
}

// snapshot gives each scan an equal share of the run.
func (p *progress) snapshot() driver.Progress {
	now := p.past
	now.Label, now.Share, now.Elapsed = "computing", -1, time.Since(p.started)
	if p.current == nil {
		return now
	}
	rows := p.current.step.rowsOut.Load()
	now.Label, now.Rows = p.current.name, now.Rows+rows
	if p.current.gauged != nil {
		bytes, share := p.current.gauged.Gauge()
		now.Bytes, now.Share = now.Bytes+bytes, share
	}
	if now.Share < 0 && p.current.rows > 0 {
		now.Share = float64(rows) / float64(p.current.rows)
	}
	if now.Share >= 0 {
		now.Share = min(1, (float64(p.finished)+min(now.Share, 1))/float64(p.scans))
	}
	return now
}

func (p *progress) stop() {
	if p.report == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.timer.Stop()
	if p.reported {
		last := p.snapshot()
		last.Share, last.Done = 1, true
		p.report(last)
	}
}
