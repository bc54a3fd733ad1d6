//go:build !linux

package testenv

import "syscall"

func serverAttributes(bool) *syscall.SysProcAttr { return nil }

func giveToServer(string) error { return nil }
