package script_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/connectors/script"
	"github.com/rowmill/rowmill/dataflow"
)

func TestValuesAreNeverShellText(t *testing.T) {
	const tricky = `a b; echo "$(echo no)" 'x' *`
	out, err := script.Output(ctx, "printf", "[%s]", tricky, 7, []string{"p", "q"})
	wantText(t, fmt.Sprint(out, err), "["+tricky+"][7][p][q]<nil>")
	wantText(t, printed(t, func() { err = script.Shell(ctx, `printf %s "$v"; false; echo unreached`, script.Env("v", tricky)) }), tricky)
	wantError(t, err, "exit status 1")
	wantError(t, script.Run(ctx, "echo", map[int]int{}), "map[int]int")
}

func TestSecretsAreMasked(t *testing.T) {
	var err error
	output := printed(t, func() {
		err = script.Shell(ctx, `printf hun; sleep 0.1; echo ter2; echo "bad $p" >&2; exit 1`, script.Env("p", script.Secret("hunter2")))
	})
	if all := output + err.Error(); strings.Contains(all, "ter2") || strings.Count(all, "***") != 3 {
		t.Errorf("got %q", all)
	}
	wantError(t, script.Run(ctx, "echo", script.Secret("hunter2")), "pass it with Env")
}

func TestAFrameReachesALoader(t *testing.T) {
	out, err := script.Output(ctx, "cat", script.Stdin(numbers.Limit(2)))
	wantText(t, fmt.Sprint(out, err), "n\n1\n2<nil>")
	out, err = script.Output(ctx, "sh", "-c", `cat "$1"; stat -c %a "$1"; echo "$1"`, "loader", script.File("n.jsonl", numbers.Limit(1)))
	if lines := strings.Split(out, "\n"); err != nil || len(lines) != 3 || lines[0]+lines[1] != `{"n":1}600` || exists(lines[2]) {
		t.Errorf("got %q, %v", out, err)
	}
	many := dataflow.SQL(ctx, "select n from range(3000000) t(n)")
	out, err = script.Output(ctx, "sh", "-c", "cat >/dev/null; echo committed", script.Stdin(many.Derive("if(n < 2900000, n, error('late fault')) as n")))
	if wantError(t, err, "late fault"); out != "" {
		t.Errorf("the loader took a part for the whole: %q", out)
	}
	wantError(t, script.Run(ctx, "true", script.Stdin(many)), "before it had read all")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came to be that", what)
		}
	}
}

func ended(pid string) bool {
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
	return err != nil || strings.Contains(string(stat), ") Z ")
}

func TestAnInterruptEndsGrandchildren(t *testing.T) {
	note := t.TempDir() + "/pid"
	stoppable, stop := context.WithCancel(ctx)
	done := make(chan error)
	go func() {
		done <- script.Shell(stoppable, `sleep 600 & echo $! >"$note.new"; mv "$note.new" "$note"; wait`, script.Env("note", note))
	}()
	eventually(t, "the grandchild started", func() bool { return exists(note) })
	stop()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	pid, _ := os.ReadFile(note)
	eventually(t, "the grandchild ended", func() bool { return ended(string(pid)) })
}

func TestChildrenDieWithThisProcess(t *testing.T) {
	if os.Getenv("ROWMILL_TEST_PARENT") != "" {
		t.Fatal(script.Shell(ctx, `sleep 600 & echo "$! $f"; wait`, script.Env("f", numbers)))
	}
	parent := exec.Command(os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), "ROWMILL_TEST_PARENT=1")
	out, err := parent.StdoutPipe()
	if err := errors.Join(err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	pid, file, _ := strings.Cut(strings.TrimSpace(line), " ")
	if ended(pid) || !exists(file) {
		t.Errorf("the parent said %q", line)
	}
	_ = parent.Process.Kill()
	_ = parent.Wait()
	eventually(t, "the grandchild and its file were gone", func() bool { return ended(pid) && !exists(file) })
}
