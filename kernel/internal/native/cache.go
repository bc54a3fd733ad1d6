package native

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rowmill/rowmill"
)

// The cache is pruned to this size, sparing whatever a running kernel is likely to need still.
const (
	cacheBytes = 1 << 30
	spareFor   = 7 * 24 * time.Hour
)

// unpack writes out the source that the binary carries, in a directory named after its content so that Go's own
// cache recognises it from one run to the next.
func (t *toolchain) unpack() error {
	root, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	t.cache = filepath.Join(root, "rowmill", "go1") // The last part is the version of this layout.
	hash := sha256.New()
	err = fs.WalkDir(rowmill.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := rowmill.Source.ReadFile(name)
		fmt.Fprintln(hash, name, len(data))
		hash.Write(data)
		return err
	})
	if err != nil {
		return err
	}
	t.source = filepath.Join(t.cache, "source", fmt.Sprintf("%x", hash.Sum(nil)[:12]))
	if now := time.Now(); os.Chtimes(t.source, now, now) != nil {
		if err := createDir(t.source, func(work string) error { return os.CopyFS(work, rowmill.Source) }); err != nil {
			return err
		}
	}
	go prune(t.cache, cacheBytes, time.Now().Add(-spareFor))
	t.source, err = filepath.EvalSymlinks(t.source)
	return err
}

// createDir makes a private directory appear complete or not at all, even if other kernels make it too.
func createDir(dir string, fill func(work string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), "work-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := fill(work); err != nil {
		return err
	}
	if err := os.Rename(work, dir); err != nil {
		if _, missing := os.Stat(dir); missing != nil {
			return err
		}
	}
	return nil
}

// prune keeps the most recently used entries that fit in limit, and all that were used since a time.
func prune(cache string, limit int64, since time.Time) {
	type entry struct {
		dir  string
		used time.Time
	}
	var entries []entry
	dirs, _ := fs.Glob(os.DirFS(cache), "*/*")
	for _, dir := range dirs {
		if info, err := os.Stat(filepath.Join(cache, dir)); err == nil {
			entries = append(entries, entry{filepath.Join(cache, dir), info.ModTime()})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return b.used.Compare(a.used) })
	if len(entries) == 0 || entries[len(entries)-1].used.After(since) {
		return
	}
	for _, e := range entries {
		_ = filepath.Walk(e.dir, func(_ string, info fs.FileInfo, err error) error {
			if err == nil {
				limit -= info.Size()
			}
			return nil
		})
		if limit < 0 && e.used.Before(since) {
			_ = os.RemoveAll(e.dir)
		}
	}
}
