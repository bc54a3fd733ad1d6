//go:build unix

package native

import (
	"os/exec"
	"syscall"
)

// runGroup runs a command in a process group of its own, so that cancelling it ends its compilers too.
func runGroup(cmd *exec.Cmd, background bool) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	if background {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, 19)
	}
	return cmd.Wait()
}
