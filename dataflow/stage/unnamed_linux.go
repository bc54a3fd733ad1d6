package stage

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// createUnnamed returns a file that vanishes with the process, however that ends, or nil if the volume has none.
func createUnnamed(folder string) *os.File {
	file, err := os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(descriptorPath(file)); err != nil {
		file.Close()
		return nil
	}
	return file
}

func giveName(file *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(file), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

func descriptorPath(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }
