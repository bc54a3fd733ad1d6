package profiles

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/zalando/go-keyring"
	"golang.org/x/term"
)

// KeyringService is the service under which secrets are looked up in the system's keyring.
const KeyringService = "rowmill"

// Secret says where a password or a token comes from. The first source that is set and has a value gives it.
// In the file it is a table such as { env = "PGPASSWORD", prompt = true }, or the text itself.
type Secret struct {
	// Value is the secret itself. The file must then be private to its owner.
	Value string `toml:"value"`
	// Env names an environment variable, File a file, and Keyring an account of KeyringService.
	Env     string `toml:"env"`
	File    string `toml:"file"`
	Keyring string `toml:"keyring"`
	// Prompt asks the user, without showing what is typed.
	Prompt bool `toml:"prompt"`
	// Prefix goes before the secret, as "Bearer " does in a header.
	Prefix string `toml:"prefix"`
}

// UnmarshalText takes a plain string in the file as the Value.
func (s *Secret) UnmarshalText(text []byte) error {
	s.Value = string(text)
	return nil
}

// String hides the secret, so that printing a profile is safe.
func (s Secret) String() string { return Mask }

// GoString is String for the verb %#v.
func (s Secret) GoString() string { return Mask }

// Fetch returns the secret, without its Prefix. What names it in a prompt or an error, as "password for warehouse" does.
func (s Secret) Fetch(ctx context.Context, what string) (string, error) {
	if s.Value != "" {
		return s.Value, nil
	}
	var failures []string
	for _, source := range []struct {
		set   bool
		fetch func() (string, error)
	}{
		{s.Env != "", s.fromEnvironment},
		{s.File != "", s.fromFile},
		{s.Keyring != "", s.fromKeyring},
		{s.Prompt, func() (string, error) { return ask(ctx, what) }},
	} {
		if !source.set {
			continue
		}
		secret, err := source.fetch()
		if err == nil || ctx.Err() != nil {
			return secret, ctx.Err()
		}
		failures = append(failures, err.Error())
	}
	if len(failures) == 0 {
		failures = []string{"the profile sets none of value, env, file, keyring and prompt"}
	}
	return "", fmt.Errorf("no %s: %s", what, strings.Join(failures, "; "))
}

func (s Secret) fromEnvironment() (string, error) {
	if secret := os.Getenv(s.Env); secret != "" {
		return secret, nil
	}
	return "", fmt.Errorf("the environment variable %s is not set", s.Env)
}

// fromFile takes a relative path from the folder of the profiles.
func (s Secret) fromFile() (string, error) {
	path := s.File
	if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
		home, _ := os.UserHomeDir()
		path = filepath.Join(home, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(Path()), path)
	}
	text, _, err := readSmall(path)
	return strings.TrimRight(string(text), "\r\n"), err
}

func (s Secret) fromKeyring() (string, error) {
	secret, err := keyring.Get(KeyringService, s.Keyring)
	if err != nil {
		return "", fmt.Errorf("the keyring has no account %q for the service %s: %w", s.Keyring, KeyringService, err)
	}
	return secret, nil
}

// Prompter asks the user for a secret, and does not show what is typed.
type Prompter func(ctx context.Context, question string) (string, error)

type prompterKey struct{}

// WithPrompter returns a context under which secrets are asked for with prompt. Without one, the terminal is used.
func WithPrompter(ctx context.Context, prompt Prompter) context.Context {
	return context.WithValue(ctx, prompterKey{}, prompt)
}

func ask(ctx context.Context, what string) (string, error) {
	question := "Enter the " + what + ": "
	if prompt, ok := ctx.Value(prompterKey{}).(Prompter); ok {
		return prompt(ctx, question)
	}
	terminal := int(os.Stdin.Fd())
	if !term.IsTerminal(terminal) {
		return "", errors.New("there is no terminal to ask on")
	}
	fmt.Fprint(os.Stderr, question)
	defer fmt.Fprintln(os.Stderr)
	secret, err := term.ReadPassword(terminal)
	return string(secret), err
}
