//go:build unix

package spill

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func mapMemory(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
}

func unmapMemory(memory []byte) { _ = unix.Munmap(memory) }

// createNameless returns a private file that has no name, so that it is gone however the process ends.
func createNameless(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, filePrefix)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// defaultDir avoids /tmp, which is often held in memory, unless the user chose it.
func defaultDir() string {
	const onDisk = "/var/tmp"
	if os.Getenv("TMPDIR") == "" && unix.Access(onDisk, unix.W_OK) == nil {
		return onDisk
	}
	return os.TempDir()
}
