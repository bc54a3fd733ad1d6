// Package input finds files, opens them through their compression and encoding, and deals them out in blocks.
package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// List returns the files that a path, a folder or a glob names, in byte order.
func List(ctx context.Context, path string, recursive bool) ([]*File, error) {
	if path == Stdin {
		file, err := FromReader(ctx, "standard input", os.Stdin)
		return []*File{file}, err
	}
	path = ExpandHome(path)
	info, err := os.Stat(path)
	var paths []string
	root := path
	switch {
	case err == nil && info.Mode().IsRegular():
		return []*File{{Path: path, size: info.Size()}}, nil
	case err == nil && !info.IsDir():
		file, err := fromDevice(ctx, path)
		return []*File{file}, err
	case err == nil:
		paths, err = inFolder(ctx, path, recursive)
	case strings.ContainsAny(path, globMarks):
		root = filepath.Dir(path[:strings.IndexAny(path, globMarks)] + "x")
		paths, err = glob(ctx, path, recursive)
	default:
		return nil, describe(path, err)
	}
	if err != nil {
		return nil, err
	}
	slices.Sort(paths)
	var files []*File
	for _, path := range slices.Compact(paths) {
		info, err := os.Stat(path)
		if err != nil {
			return nil, describe(path, err)
		}
		if info.Mode().IsRegular() {
			files = append(files, &File{Path: path, size: info.Size(), Partition: partitionOf(root, path)})
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no files match %s", path)
	}
	return files, nil
}

const globMarks = "*?["

// ExpandHome replaces a leading ~ by the user's home folder, as a shell would.
func ExpandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// describe names the file once, and says where a relative path was looked for.
func describe(path string, err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	if folder, wdErr := os.Getwd(); wdErr == nil && errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(path) {
		return fmt.Errorf("%s: %w (the working folder is %s)", path, err, folder)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// isHidden reports the names that other tools leave beside data, such as _SUCCESS, .crc files and Excel's locks.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") ||
		strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// inFolder lists a folder and its key=value folders, or all folders within it.
func inFolder(ctx context.Context, folder string, recursive bool) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case isHidden(entry.Name()):
		case !entry.IsDir():
			paths = append(paths, path)
		case recursive || strings.Contains(entry.Name(), "="):
			within, err := inFolder(ctx, path, recursive)
			if err != nil {
				return nil, err
			}
			paths = append(paths, within...)
		}
	}
	return paths, nil
}

// glob matches a pattern in which ** stands for any depth of folders.
func glob(ctx context.Context, pattern string, recursive bool) ([]string, error) {
	folder, name := filepath.Split(pattern)
	before, after, deep := strings.Cut(pattern, "**")
	if !deep && recursive {
		before, after, deep = folder, string(filepath.Separator)+name, true
	}
	if deep {
		return globDeep(ctx, before, after)
	}
	matches, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	var paths []string
	for _, match := range matches {
		base := filepath.Base(match)
		if isHidden(base) && !isHidden(name) && (base[0] != '_' || filepath.Ext(name) == "") {
			continue
		}
		within := []string{match}
		if info, err := os.Stat(match); err == nil && info.IsDir() && strings.Contains(base, "=") {
			if within, err = inFolder(ctx, match, false); err != nil {
				return nil, err
			}
		}
		paths = append(paths, within...)
	}
	return paths, nil
}

func globDeep(ctx context.Context, before, after string) ([]string, error) {
	if after == "" || !os.IsPathSeparator(after[0]) {
		after = "*" + after
	}
	roots, err := filepath.Glob(filepath.Clean(before))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", before, err)
	}
	literal := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")
	var paths []string
	for _, root := range roots {
		// The separator makes the walk follow a root that is a link.
		root += string(filepath.Separator)
		err = errors.Join(err, filepath.WalkDir(root, func(folder string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
				return err
			case folder != root && isHidden(entry.Name()):
				return fs.SkipDir
			}
			matches, err := glob(ctx, filepath.Join(literal.Replace(folder), after), false)
			paths = append(paths, matches...)
			return errors.Join(err, ctx.Err())
		}))
	}
	return paths, err
}

// Key is one key=value folder above a file.
type Key struct{ Name, Value string }

// partitionOf reads the key=value folders below root, and those that root itself ends in.
func partitionOf(root, path string) []Key {
	for strings.Contains(filepath.Base(root), "=") {
		root = filepath.Dir(root)
	}
	below, err := filepath.Rel(root, filepath.Dir(path))
	if err != nil {
		return nil
	}
	var keys []Key
	for folder := range strings.SplitSeq(below, string(filepath.Separator)) {
		if name, value, found := strings.Cut(folder, "="); found && name != "" {
			keys = append(keys, Key{unescape(name), unescape(value)})
		}
	}
	return keys
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
