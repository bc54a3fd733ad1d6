//go:build unix

package child

import (
	"io"
	"os/exec"
	"syscall"
)

// guard leads the family's process group. Its input ends when this process does, however that happens,
// and it then removes the folder and kills the group.
const guard = `trap '' TERM INT HUP; read -r _; kill -TERM 0; rm -rf -- "$1"; kill -KILL 0`

type bond struct {
	guard    *exec.Cmd
	lifeline io.Closer // held open for as long as the family lives
}

func newBond(folder string) (*bond, error) {
	b := &bond{guard: exec.Command("/bin/sh", "-c", guard, "rowmill-guard", folder)}
	b.guard.Env, b.guard.SysProcAttr = []string{"PATH=/bin:/usr/bin"}, &syscall.SysProcAttr{Setpgid: true}
	var err error
	if b.lifeline, err = b.guard.StdinPipe(); err != nil {
		return nil, err
	}
	return b, b.guard.Start()
}

func (b *bond) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: b.guard.Process.Pid}
	return cmd.Start()
}

// kill signals before it reaps the guard, so that the group's number cannot be another's yet.
func (b *bond) kill() {
	_ = syscall.Kill(-b.guard.Process.Pid, syscall.SIGKILL)
	_ = b.guard.Wait()
}
