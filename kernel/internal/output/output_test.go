package output_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/rowmill/rowmill/kernel/internal/ipynb"
	"github.com/rowmill/rowmill/kernel/internal/output"
)

func text(s string) output.Event {
	return output.Event{Kind: output.Stream, Name: output.Stdout, Text: s}
}

// A front end must end up showing the same, whether it gets every event or the batches.
func TestBatchingKeepsWhatIsShown(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var direct, batched ipynb.Outputs
		b := output.NewBatch(batched.Apply)
		for i := range 12 {
			data, id := output.Bundle{"text/plain": i}, fmt.Sprint(random.IntN(2))
			e := []output.Event{
				text(fmt.Sprint(i)), {Kind: output.Display, Data: data, DisplayID: id}, {Kind: output.Update, Data: data, DisplayID: id},
				{Kind: output.Clear}, {Kind: output.Clear, Wait: true},
			}[random.IntN(5)]
			direct.Apply(e)
			b.Add(e)
			if random.IntN(5) == 0 {
				b.Flush()
			}
		}
		b.Finish()
		if !reflect.DeepEqual(direct.List(), batched.List()) {
			t.Fatalf("seed %d: batches show\n%v, want\n%v", seed, batched.List(), direct.List())
		}
	}
}

func TestFloodKeepsItsStartAndEnd(t *testing.T) {
	var shown ipynb.Outputs
	b := output.NewBatch(shown.Apply)
	written := 0
	for i := range 500_000 {
		line := fmt.Sprintf("línea %d\n", i)
		written += len(line)
		b.Add(text(line))
	}
	b.Finish()
	got := shown.Events[0].Text
	kept, omitted := 0, 0
	for line := range strings.Lines(got) {
		if strings.HasPrefix(line, "línea ") {
			kept += len(line)
		} else if _, err := fmt.Sscanf(line, "[%d bytes left out]", &omitted); err != nil && !strings.Contains(line, "at most 1 MB") {
			t.Errorf("a line was cut: %q", line)
		}
	}
	if len(got) > 1100<<10 || kept+omitted != written || !strings.HasPrefix(got, "línea 0\n") || !strings.HasSuffix(got, "línea 499999\n") {
		t.Errorf("%d bytes shown, %d kept and %d left out of %d, ending in %q", len(got), kept, omitted, written, got[len(got)-30:])
	}
}

func TestDisplaysAreCappedButTheResultIsNot(t *testing.T) {
	var shown ipynb.Outputs
	b := output.NewBatch(shown.Apply)
	for range 5000 {
		b.Add(output.Event{Kind: output.Display, Data: output.Bundle{"text/plain": "x"}})
	}
	b.Add(output.Event{Kind: output.Result})
	b.Finish()
	if e := shown.Events; len(e) != 1002 || !strings.Contains(e[1000].Text, "at most 1000 displays") || e[1001].Kind != output.Result {
		t.Errorf("%d events, ending in %v", len(e), e[len(e)-2:])
	}
}

func TestCaptureDeliversWholeCharactersBeforeSyncReturns(t *testing.T) {
	var mu sync.Mutex
	got, split := map[string]string{}, false
	c, err := output.StartCapture(func(e output.Event) {
		mu.Lock()
		defer mu.Unlock()
		got[e.Name] += e.Text
		split = split || e.Name == output.Stdout && !utf8.ValidString(e.Text)
	})
	if err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("€", 100_000)
	fmt.Print(long)
	for _, b := range []byte("🙂") {
		os.Stdout.Write([]byte{b})
	}
	fmt.Fprint(os.Stderr, "not text \xff")
	c.Sync()
	mu.Lock()
	stdout, stderr := got[output.Stdout], got[output.Stderr]
	mu.Unlock()
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	if stdout != long+"🙂" || split || stderr != "not text \xff" {
		t.Errorf("captured %d bytes (split: %v) and %q", len(stdout), split, stderr)
	}
}

func TestPlain(t *testing.T) {
	if got := output.Plain("\x1b[31mred\x1b[0m\r\n10%\r99%\ndone"); got != "red\n99%\ndone" {
		t.Errorf("got %q", got)
	}
}
