package native

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill"
)

// toolchain is a Go installation, set up to build packages exactly as they were built for this binary.
type toolchain struct {
	goCommand, toolDir, cc string
	env                    []string
	buildFlags, toolFlags  []string
	cache                  string // rowmill's cache directory
	source                 string // where rowmill's source is unpacked
	identity               string // a hash of all that decides whether a plugin fits this binary
	background             bool
}

// goVersion is this binary's version of Go, without any list of experiments.
var goVersion, _, _ = strings.Cut(strings.ReplaceAll(runtime.Version(), "-X:", " "), " ")

func errNoGo() error {
	return Unavailable(fmt.Sprintf("install %s and a C compiler, put them on the PATH and restart the kernel", goVersion))
}

func findToolchain() (*toolchain, error) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" && runtime.GOOS != "freebsd" {
		return nil, Unavailable("Go cannot load compiled code on " + runtime.GOOS + "; run the kernel under WSL, or use rowmill export")
	}
	if !hasCgo {
		return nil, Unavailable("this rowmill was built without cgo and cannot load compiled code; build it with CGO_ENABLED=1")
	}
	t := &toolchain{env: []string{"CGO_ENABLED=1", "GOWORK=off", "GOFLAGS=-buildvcs=false", "GO111MODULE=on",
		"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}}
	gcflags := t.copySettings()
	if err := t.findGo(); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath(strings.Fields(t.cc + " cc")[0]); err != nil {
		return nil, Unavailable(fmt.Sprintf("install a C compiler (%s), which Go needs to link the cell, and restart the kernel", t.cc))
	}
	if err := t.unpack(); err != nil {
		return nil, Unavailable(fmt.Sprintf("rowmill cannot write to its cache: %v", err))
	}
	t.identity = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil,
		runtime.Version(), t.env, t.buildFlags, t.source, rowmill.BuildRoot())))
	t.buildFlags = append(t.buildFlags, fmt.Sprintf(`-gcflags=%s/...=%s "-trimpath=%s=>%s"`, rowmill.Module, gcflags, t.source, rowmill.BuildRoot()))
	return t, nil
}

// copySettings adopts the flags and variables that this binary was built with. It returns the compiler's flags.
func (t *toolchain) copySettings() (gcflags string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, s := range info.Settings {
		switch {
		case s.Key == "-race":
			t.toolFlags = append(t.toolFlags, s.Key)
			fallthrough
		case s.Key == "-tags" || s.Key == "-trimpath":
			t.buildFlags = append(t.buildFlags, s.Key+"="+s.Value)
		case s.Key == "-gcflags" && strings.HasPrefix(s.Value, "all="):
			t.buildFlags = append(t.buildFlags, s.Key+"="+s.Value)
			gcflags = strings.TrimPrefix(s.Value, "all=")
		case strings.HasPrefix(s.Key, "GO") || strings.HasPrefix(s.Key, "CGO_"):
			t.env = append(t.env, s.Key+"="+s.Value)
		}
	}
	return gcflags
}

// findGo looks for this binary's version of Go: on the PATH, where it was when the binary was built, and among the
// versions that the go command can switch to.
func (t *toolchain) findGo() error {
	built := filepath.Join(runtime.GOROOT(), "bin", "go") //nolint:staticcheck // It is only a place to try.
	other := ""
	for _, try := range [][2]string{{"go", "local"}, {built, "local"}, {"go", goVersion}} {
		path, err := exec.LookPath(try[0])
		if err != nil || !filepath.IsAbs(path) || try[1] != "local" && os.Getenv("GOTOOLCHAIN") == "local" {
			continue
		}
		candidate := toolchain{env: append(slices.Clone(t.env), "GOTOOLCHAIN="+try[1])}
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		out, err := candidate.run(ctx, os.TempDir(), path, "env", "-json", "GOVERSION", "GOTOOLDIR", "CC")
		cancel()
		var env map[string]string
		if err != nil || json.Unmarshal(out, &env) != nil {
			continue
		}
		if env["GOVERSION"] == runtime.Version() || env["GOVERSION"] == goVersion {
			t.goCommand, t.env, t.toolDir, t.cc = path, candidate.env, env["GOTOOLDIR"], env["CC"]
			return nil
		}
		other = cmp.Or(other, env["GOVERSION"])
	}
	if other != "" {
		return Unavailable(fmt.Sprintf("rowmill was built with %s but the go command is %s; build rowmill again, or install %[1]s", goVersion, other))
	}
	return errNoGo()
}

func (t *toolchain) run(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), t.env...)
	cmd.WaitDelay = time.Second
	err := runGroup(cmd, t.background)
	switch message := strings.TrimSpace(stderr.String()); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, errors.New(cmp.Or(message, strings.TrimSpace(stdout.String()), err.Error()))
	}
	return stdout.Bytes(), nil
}

func (t *toolchain) tool(ctx context.Context, dir, name string, args ...string) error {
	_, err := t.run(ctx, dir, filepath.Join(t.toolDir, name), slices.Concat(t.toolFlags, args)...)
	return err
}

// listed is a package that the go command has built.
type listed struct {
	ImportPath, Export string
	Deps               []string
}

// list builds packages and their dependencies for use in a plugin.
func (t *toolchain) list(ctx context.Context, flags, paths []string) ([]*listed, error) {
	if slices.Contains(t.toolFlags, "-race") {
		paths = append(paths, "runtime/race")
	}
	args := []string{"list", "-export", "-deps", "-buildmode=plugin", "-json=ImportPath,Export,Deps"}
	out, err := t.run(ctx, t.source, t.goCommand, slices.Concat(args, t.buildFlags, flags, []string{"--"}, paths)...)
	if err != nil {
		return nil, err
	}
	var packages []*listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(listed)
		if err := decoder.Decode(p); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}
