package kernel

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// destinations are the files that a run writes when it ends.
type destinations []destination

type destination struct {
	path   string
	render func() ([]byte, error)
}

// add checks now that path can be written, so that a long run is not lost to a typing mistake. An empty path is ignored.
func (ds *destinations) add(path string, render func() ([]byte, error)) error {
	if path == "" {
		return nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for _, other := range *ds {
		if other.path == path {
			return fmt.Errorf("%s cannot be both the notebook and the report", path)
		}
	}
	*ds = append(*ds, destination{path, render})
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder", path)
	case err == nil && !info.Mode().IsRegular():
		return nil
	}
	probe, err := createBeside(path)
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (ds destinations) write() (failures error) {
	for _, d := range ds {
		data, err := d.render()
		if err == nil {
			err = replaceFile(d.path, data)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func createBeside(path string) (*os.File, error) {
	f, err := os.CreateTemp(filepath.Dir(path), ".rowmill-*")
	if failed := new(fs.PathError); errors.As(err, &failed) {
		return nil, fmt.Errorf("cannot write %s: %w", path, failed.Err)
	}
	return f, err
}

// replaceFile writes all of data or leaves the file as it was. A new file is private; one that exists keeps its mode.
func replaceFile(path string, data []byte) error {
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode(); !mode.IsRegular() {
			return os.WriteFile(path, data, 0)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	f, err := createBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return os.Rename(f.Name(), path)
}
