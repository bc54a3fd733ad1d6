//go:build !unix

package native

import "os/exec"

func runGroup(cmd *exec.Cmd, _ bool) error { return cmd.Run() }
