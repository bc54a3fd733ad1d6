package cache

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/stage"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	// formatVersion is the first line of a file, which a stream of batches follows.
	formatVersion = "rowmill cache 1\n"
	extension     = ".rows"
)

// Folder is a place for results, named by their fingerprints. Several processes may share one.
type Folder struct {
	Path string
	// MaxBytes is the size past which the results that were used longest ago are removed.
	MaxBytes int64
}

// DefaultPath returns $ROWMILL_CACHE/frames, or else a folder in the user's cache.
func DefaultPath() (string, error) {
	if dir := os.Getenv("ROWMILL_CACHE"); dir != "" {
		return filepath.Join(dir, "frames"), nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "rowmill", "frames"), err
}

func (f Folder) file(fingerprint string) string { return filepath.Join(f.Path, fingerprint+extension) }

// Source returns the result of the plan root that was stored under the fingerprint.
// Reading it fails with fs.ErrNotExist if there is none, and with spill.ErrDamaged if it is not whole.
func (f Folder) Source(fingerprint string, root plan.Node) driver.Source {
	return &stored{path: f.file(fingerprint), schema: plan.Schema(root), order: plan.FieldOrdering(root)}
}

// Store saves the rows, and makes room for them.
func (f Folder) Store(ctx context.Context, fingerprint string, rows driver.Source) error {
	err := stage.Write(f.file(fingerprint), func(file io.Writer) error {
		w := bufio.NewWriterSize(&capped{file, f.MaxBytes}, 1<<20)
		_, _ = w.WriteString(formatVersion) // Flush reports a failure
		if err := encode(ctx, w, rows); err != nil {
			return err
		}
		return w.Flush()
	})
	if err == nil {
		f.evict()
	}
	return err
}

func encode(ctx context.Context, to io.Writer, rows driver.Source) error {
	encoder := spill.NewEncoder(to, rows.Schema())
	if err := eachBatch(ctx, rows, encoder.Encode); err != nil {
		return err
	}
	return encoder.Close()
}

type capped struct {
	io.Writer
	room int64
}

func (c *capped) Write(p []byte) (int, error) {
	if c.room -= int64(len(p)); c.room < 0 {
		return 0, errors.New("the result is larger than the whole cache may be")
	}
	return c.Writer.Write(p)
}

// evict is best effort, since another process may be doing the same.
func (f Folder) evict() {
	entries, _ := os.ReadDir(f.Path)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == extension {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := f.MaxBytes
	for _, file := range files {
		if room -= file.Size(); room < 0 {
			_ = os.Remove(filepath.Join(f.Path, file.Name()))
		}
	}
}

type stored struct {
	path   string
	schema types.Schema
	order  []plan.FieldOrder
}

func (s *stored) Schema() types.Schema        { return s.schema }
func (s *stored) String() string              { return "a result cached on disk" }
func (s *stored) SortedBy() []plan.FieldOrder { return s.order }

func (s *stored) Open(_ context.Context, request driver.Request) (driver.Scanner, error) {
	file, err := os.Open(s.path)
	if err != nil {
		return nil, err
	}
	_ = os.Chtimes(s.path, time.Time{}, time.Now()) // marks it as used; a read-only folder still serves
	r := bufio.NewReaderSize(file, 1<<20)
	if head, _ := r.Peek(len(formatVersion)); string(head) != formatVersion {
		file.Close()
		return nil, fmt.Errorf("%s: %w", s.path, spill.ErrDamaged)
	}
	_, _ = r.Discard(len(formatVersion))
	decoder := spill.NewDecoder(r, s.schema)
	return driver.Stream(func(context.Context, *vec.Arena) (*vec.Batch, error) {
		whole, err := decoder.Decode()
		if err != nil {
			return nil, err
		}
		batch := &vec.Batch{Len: whole.Len}
		for _, field := range request.Fields {
			batch.Columns = append(batch.Columns, whole.Columns[field])
		}
		return batch, nil
	}, file.Close), nil
}
