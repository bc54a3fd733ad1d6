//go:build !linux

package stage

import (
	"errors"
	"os"
)

// createUnnamed returns nil, as only Linux can give a name to a file that had none.
func createUnnamed(string) *os.File { return nil }

func giveName(*os.File, string) error { return errors.ErrUnsupported }
