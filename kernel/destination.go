package kernel

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/rowmill/rowmill/dataflow/stage"
)

// destinations are the files that a run writes when it ends.
type destinations []*destination

type destination struct {
	path   string
	file   *stage.File // nil once it is in place
	render func() ([]byte, error)
}

// add starts the file now, so that a long run is not lost to a path that cannot be written. An empty path is ignored.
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
	file, err := stage.Create(path)
	if err == nil {
		*ds = append(*ds, &destination{path, file, render})
	}
	return err
}

func (ds *destinations) write() (err error) {
	for _, d := range *ds {
		err = errors.Join(err, d.write())
	}
	return err
}

func (d *destination) write() error {
	data, err := d.render()
	if err != nil {
		return fmt.Errorf("writing %s: %w", d.path, err)
	}
	if _, err := d.file.Write(data); err != nil {
		return err
	}
	if err := d.file.Commit(); err != nil {
		return err
	}
	d.file = nil
	return nil
}

// abandon discards the files that were not written.
func (ds *destinations) abandon() {
	for _, d := range *ds {
		if d.file != nil {
			d.file.Abort()
		}
	}
}
