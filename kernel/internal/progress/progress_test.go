package progress

import (
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/kernel/internal/ipynb"
)

var halfway = driver.Progress{Label: "<a>.csv", Rows: 1_250_001, Bytes: 999_999_999, Share: 0.5, Elapsed: 2500 * time.Millisecond}

func TestNotebookBarIsOneDisplayThatClearsItself(t *testing.T) {
	var shown ipynb.Outputs
	bar := InNotebook(shown.Apply)
	bar.Report(driver.Progress{Elapsed: 900 * time.Millisecond})
	if len(shown.Events) != 0 {
		t.Fatal("a quick run showed a bar")
	}
	bar.Report(driver.Progress{Elapsed: time.Second, Share: -1})
	bar.Report(halfway)
	data := shown.Events[0].Data
	if len(shown.Events) != 1 || data["text/plain"] != "50% · 1.3M rows · 1.0 GB · 2s · <a>.csv" || strings.Contains(data["text/html"].(string), "<a>") {
		t.Errorf("shown: %v", shown.Events)
	}
	bar.Report(driver.Progress{Done: true})
	if len(shown.Shown()) != 0 {
		t.Errorf("left behind: %v", shown.Shown())
	}
}

func TestTerminalBarFitsItsLine(t *testing.T) {
	var screen strings.Builder
	bar := OnTerminal(&screen, 25)
	bar.Report(halfway)
	bar.Report(driver.Progress{Done: true})
	if want := "\r\x1b[K██████████░░░░░░░░░░ 50%\r\x1b[K"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
