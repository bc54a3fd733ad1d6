package files_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rowmill/rowmill/connectors/files"
)

// childRole makes the test binary write standard input to a path, with at most that many bytes allowed in any file.
const childRole = "ROWMILL_FILES_CHILD"

func runChild(role string) {
	var limit syscall.Rlimit
	_, err := fmt.Sscan(role, &limit.Cur)
	if limit.Max = limit.Cur; err == nil {
		err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
	}
	if err == nil {
		_, err = files.Write(ctx, os.Args[1], files.Read(ctx, "-"))
	}
	fmt.Print(err)
	os.Exit(0)
}

func child(path string, room int) *exec.Cmd {
	cmd := exec.Command(os.Args[0], path)
	cmd.Env = append(os.Environ(), fmt.Sprint(childRole, "=", room))
	return cmd
}

func TestNoRoomLeavesTheOldFile(t *testing.T) {
	for _, name := range everyFormat {
		path := put(t, t.TempDir(), name, "old")
		cmd := child(path, 2000)
		cmd.Stdin = strings.NewReader(lines(5000, func(i int) string { return fmt.Sprint(i * i) }))
		out, err := cmd.Output()
		if err != nil || !strings.Contains(string(out), "writing "+path+": file too large") {
			t.Errorf("%s: got %q and %v", name, out, err)
		}
		expectOnly(t, path, "old")
	}
}

func TestAKilledWriteLeavesTheOldFile(t *testing.T) {
	path := put(t, t.TempDir(), "t.csv", "old")
	cmd := child(path, 1<<30)
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	// The child cannot take in this much without having written some of it.
	_, err = io.CopyN(stdin, endless("1,2\n"), 32<<20)
	if killErr := cmd.Process.Kill(); err != nil || killErr != nil || cmd.Wait() == nil {
		t.Fatal(err, killErr)
	}
	expect(t, contentOf(t, path), "old")
	if probe, err := os.OpenFile(filepath.Dir(path), os.O_WRONLY|unix.O_TMPFILE, 0o600); err == nil {
		probe.Close()
		expectOnly(t, path, "old")
	}
}

func TestNewFilesArePrivateAndOldOnesKeepTheirMode(t *testing.T) {
	folder := t.TempDir()
	frame := files.Read(ctx, put(t, folder, "shared.csv", "a\n1\n"))
	if err := os.Chmod(folder+"/shared.csv", 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("shared.csv", folder+"/link.csv"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]os.FileMode{"new.csv": 0o600, "link.csv": 0o644} {
		if info, err := os.Stat(write(t, folder+"/"+name, frame.Derive("2 as a"))); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	expect(t, contentOf(t, folder+"/shared.csv"), "a\n2\n")
}
