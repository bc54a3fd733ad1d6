// Package profiles reads the named connections in the user's configuration folder, and fetches their secrets.
// A notebook that opens a profile by name holds no password.
package profiles

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/rowmill/rowmill/dataflow/types"
)

const (
	// Version is the version of the file's format that this build reads.
	Version = 1
	// MaxFileSize is the most bytes in the profiles file, or in a file that holds a secret.
	MaxFileSize = 1 << 20
)

// Profile is a named database connection or web service.
type Profile struct {
	Name string `toml:"-"`
	// URL is a connection URL, or the address that a web service's paths start with.
	URL  string `toml:"url"`
	User string `toml:"user"`
	// Password is nil if the profile has none.
	Password *Secret `toml:"password"`
	// Dialect, unless empty, overrides the one that is detected.
	Dialect string `toml:"dialect"`
	// Session are statements that each new connection runs.
	Session []string `toml:"session"`
	// Headers are sent with each request to a web service.
	Headers map[string]Secret `toml:"headers"`
}

// Path returns where the profiles are kept: $ROWMILL_PROFILES, or rowmill/profiles.toml in the configuration folder.
func Path() string {
	if path := os.Getenv("ROWMILL_PROFILES"); path != "" {
		return path
	}
	dir, _ := os.UserConfigDir()
	return filepath.Join(dir, "rowmill", "profiles.toml")
}

// All returns the profiles, sorted by name. There are none if the file does not exist.
func All() ([]Profile, error) {
	path := Path()
	text, private, err := readSmall(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	all, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !private && slices.ContainsFunc(all, Profile.holdsSecret) {
		return nil, notPrivate(path)
	}
	return all, nil
}

// Find returns the profile with that name.
func Find(name string) (Profile, error) {
	all, err := All()
	if err != nil {
		return Profile{}, err
	}
	names := make([]string, len(all))
	for i, profile := range all {
		names[i] = profile.Name
	}
	i, err := types.Find("profile", name, names)
	if err != nil {
		return Profile{}, fmt.Errorf("%w (profiles are kept in %s)", err, Path())
	}
	return all[i], nil
}

func parse(text []byte) ([]Profile, error) {
	var file struct {
		Version  int                `toml:"version"`
		Profiles map[string]Profile `toml:"profiles"`
	}
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file)
	// The decoder's own messages quote the file, which may hold a password, so only places are passed on.
	var unknown *toml.StrictMissingError
	var malformed *toml.DecodeError
	switch {
	case file.Version > Version:
		return nil, fmt.Errorf("the file has version %d, and this rowmill reads version %d", file.Version, Version)
	case errors.As(err, &unknown):
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("line %d: unknown setting %q; a profile starts with [profiles.NAME], and has url, user, password, dialect, session and headers",
			line, strings.Join(unknown.Errors[0].Key(), "."))
	case errors.As(err, &malformed):
		line, column := malformed.Position()
		return nil, fmt.Errorf("line %d, column %d: this is not valid TOML, or not the kind of value that belongs here", line, column)
	case err != nil:
		return nil, errors.New("the file is not valid TOML, or sets something twice")
	}
	var all []Profile
	for _, name := range slices.Sorted(maps.Keys(file.Profiles)) {
		profile := file.Profiles[name]
		if profile.Name = name; profile.URL == "" {
			return nil, fmt.Errorf("the profile %q has no url", name)
		}
		all = append(all, profile)
	}
	return all, nil
}

func (p Profile) holdsSecret() bool {
	return len(SecretsIn(p.URL)) > 0 || p.Password != nil && p.Password.Value != "" ||
		slices.ContainsFunc(slices.Collect(maps.Values(p.Headers)), func(s Secret) bool { return s.Value != "" })
}

// readSmall returns a file's text without a byte order mark, and whether only its owner may read it.
func readSmall(path string) (text []byte, private bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, false, err
	}
	if info.Size() > MaxFileSize || !info.Mode().IsRegular() {
		return nil, false, fmt.Errorf("%s is not a file of at most %d bytes", path, MaxFileSize)
	}
	text, err = os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\uFEFF")), runtime.GOOS == "windows" || info.Mode().Perm()&0o077 == 0, err
}

func notPrivate(path string) error {
	return fmt.Errorf("%s holds a secret, and other users can read it; run: chmod 600 %s", path, path)
}
