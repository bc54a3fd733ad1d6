package odbc

import (
	"testing"

	"github.com/rowmill/rowmill/connectors/database/route"
)

func TestALoginCannotAddSettings(t *testing.T) {
	login := route.Login{User: "u", Password: "a}};Server=evil;{}"}
	settings := settingsOf(complete("Driver={PostgreSQL Unicode}; Server = h;fetch=5;", login, quirksOf("PostgreSQL Unicode")))
	for key, want := range map[string]string{"driver": "PostgreSQL Unicode", "server": "h", "pwd": login.Password, "uid": "u", "fetch": "5", "usedeclarefetch": "1"} {
		if settings[key] != want {
			t.Errorf("%s is %q, want %q", key, settings[key], want)
		}
	}
}
