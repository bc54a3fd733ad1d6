package child

import (
	"errors"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// bond is a job object, whose processes the system kills when its last handle closes.
type bond struct{ job windows.Handle }

func newBond(string) (*bond, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	return &bond{job}, nil
}

func (b *bond) start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	var joining error
	err := cmd.Process.WithHandle(func(process uintptr) { joining = windows.AssignProcessToJobObject(b.job, windows.Handle(process)) })
	if err = errors.Join(err, joining); err != nil {
		return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return nil
}

func (b *bond) kill() { _ = windows.CloseHandle(b.job) }
