package profiles

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"
)

func use(t *testing.T, text string, mode os.FileMode) string {
	path := filepath.Join(t.TempDir(), "profiles.toml")
	if err := errors.Join(os.WriteFile(path, []byte(text), mode), os.Chmod(path, mode)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ROWMILL_PROFILES", path)
	return path
}

func TestVersion1IsReadHoweverItWasSaved(t *testing.T) {
	for _, path := range []string{"testdata/version1.toml", "../../../install/odbc/profiles.toml"} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		use(t, "\uFEFF"+strings.ReplaceAll(string(text), "\n", "\r\n"), 0o644)
		all, err := All()
		if err != nil || len(all) != 4 || all[2].Headers["Authorization"].Prefix != "Bearer " || all[3].Password.Env != "WAREHOUSE_PASSWORD" {
			t.Errorf("%s: %v, %v", path, all, err)
		}
	}
}

func TestEverySourceOfASecret(t *testing.T) {
	keyring.MockInit()
	path := use(t, `[profiles]
		a = { url = "x:", password = "s3cret" }
		b = { url = "x:", password = { env = "MILL_SECRET" } }
		c = { url = "x:", password = { file = "secret.txt" } }
		d = { url = "x:", password = { keyring = "d" } }
		e = { url = "x:", password = { env = "MILL_UNSET", keyring = "none", prompt = true } }`, 0o600)
	t.Setenv("MILL_SECRET", "s3cret")
	if err := errors.Join(keyring.Set(KeyringService, "d", "s3cret"), os.WriteFile(filepath.Join(filepath.Dir(path), "secret.txt"), []byte("s3cret\r\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	ctx := WithPrompter(t.Context(), func(context.Context, string) (string, error) { return "s3cret", nil })
	for _, name := range strings.Fields("a b c d e") {
		profile, err := Find(name)
		if err != nil {
			t.Fatal(err)
		}
		if secret, err := profile.Password.Fetch(ctx, "password"); secret != "s3cret" || err != nil {
			t.Errorf("%s: %q, %v", name, secret, err)
		}
		if shown := fmt.Sprintf("%v %#v", profile, *profile.Password); strings.Contains(shown, "s3cret") {
			t.Error(shown)
		}
	}
	if _, err := (Secret{Env: "MILL_UNSET"}).Fetch(ctx, "password for x"); err == nil || !strings.Contains(err.Error(), "MILL_UNSET is not set") {
		t.Error(err)
	}
}

func TestABadFileIsRefusedWithoutQuotingIt(t *testing.T) {
	cases := map[string]string{
		"[profiles.a]\nurl = 'x:'\npassword = s3cret":  "line 3",
		"[profiles.a]\nurl = 'x:'\npasword = 's3cret'": "profiles.a.pasword",
		"[a]\nurl = 'x:'":                  "[profiles.NAME]",
		"[profiles.a]\nuser = 'u'":         "has no url",
		"version = 2":                      "version 2",
		strings.Repeat("#", MaxFileSize+1): "at most",
	}
	if runtime.GOOS != "windows" {
		cases["[profiles.a]\nurl = 'odbc:PWD=s3cret'"] = "chmod 600"
	}
	for text, want := range cases {
		use(t, text, 0o644)
		if _, err := All(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.50q: got %v, want %q", text, err, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for address, want := range map[string]string{
		"postgres://u:p%40ss@h:5/db":                   "postgres://u:***@h:5/db",
		"postgres://u:p@s/s?#@h/db":                    "postgres://u:***@h/db",
		"postgres://u@h:5/db?password=a&sslmode=b":     "postgres://u@h:5/db?password=***&sslmode=b",
		"hive://h:10000/db":                            "hive://h:10000/db",
		"odbc:PWD=a b;DSN=x":                           "odbc:PWD=***;DSN=x",
		"odbc:DSN=x; Password = {a;}};b};Auth_Token=t": "odbc:DSN=x; Password = ***;Auth_Token=***",
		"odbc:Host=https://h;pwd={open;UID=u":          "odbc:Host=https://h;pwd=***",
		"host=h password=x":                            "host=h password=***",
		"sqlite:passwords.db":                          "sqlite:passwords.db",
	} {
		if got := Redact(address); got != want {
			t.Errorf("%s gave %s, want %s", address, got, want)
		}
	}
	hidden := HideIn(fmt.Errorf("p@ss and p%%40ss: %w", io.EOF), SecretsIn("postgres://u:p%40ss@h")...)
	if hidden.Error() != "*** and ***: EOF" || !errors.Is(hidden, io.EOF) {
		t.Error(hidden)
	}
}
