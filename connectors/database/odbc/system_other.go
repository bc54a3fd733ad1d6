//go:build !darwin && !linux && !windows

package odbc

import "errors"

func systemCalls() (*Calls, error) {
	return nil, errors.New("ODBC works on Linux, macOS and Windows only")
}
