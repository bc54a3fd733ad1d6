package hive

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/route"
)

// address is a parsed hive:// URL.
type address struct {
	host, hostPort, database string
	route.Login
	// auth is plain, ldap, nosasl or kerberos, and service is the first part of the server's Kerberos principal.
	auth, service string
	// httpPath is empty for the binary transport.
	httpPath string
	tls      *tls.Config
	// settings are the server's own options.
	settings map[string]string
}

// options lists the URL's own keys, each with its values. The first is the default, and none means any text.
var options = map[string][]string{
	"auth": {"plain", "ldap", "nosasl", "kerberos"}, "transport": {"binary", "http"}, "tls": {"false", "true"},
	"ca": nil, "http_path": nil, "service": nil, "password": nil,
}

func parseAddress(text string, login route.Login) (*address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.ContainsAny(u.Path, ";@") || u.Fragment != "" { // the error would quote the password
		return nil, errors.New("the URL is not like hive://user@host:10000/database?option=value; escape marks in a password, as in %2F")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errors.New("the URL's options are not like name=value&name=value")
	}
	a := &address{host: u.Hostname(), database: strings.Trim(u.Path, "/"), settings: map[string]string{}}
	for key := range query {
		switch choices, ours := options[key]; {
		case strings.Contains(key, "."):
			a.settings[key] = query.Get(key)
		case !ours:
			return nil, fmt.Errorf("%q is no option; there are auth, transport, http_path, tls, ca, service and the server's own, such as hive.exec.parallel", key)
		case choices != nil && !slices.Contains(choices, strings.ToLower(query.Get(key))):
			return nil, fmt.Errorf("the option %s is %q, and must be one of %s", key, query.Get(key), strings.Join(choices, ", "))
		}
	}
	chosen := func(key string) string { return cmp.Or(strings.ToLower(query.Get(key)), options[key][0]) }
	a.auth, a.service = chosen("auth"), cmp.Or(query.Get("service"), "hive")
	a.hostPort = net.JoinHostPort(a.host, cmp.Or(u.Port(), "10000"))
	if chosen("transport") == "http" {
		a.hostPort = net.JoinHostPort(a.host, cmp.Or(u.Port(), "10001"))
		a.httpPath = "/" + strings.TrimPrefix(cmp.Or(query.Get("http_path"), "cliservice"), "/")
	}
	password, _ := u.User.Password()
	a.User, a.Password = cmp.Or(login.User, u.User.Username()), cmp.Or(login.Password, password, query.Get("password"))
	if a.auth == "ldap" && (a.User == "" || a.Password == "") {
		return nil, errors.New("auth=ldap needs a user and a password")
	}
	if a.User == "" {
		if me, err := user.Current(); err == nil {
			a.User = me.Username
		}
	}
	if chosen("tls") == "true" || query.Has("ca") {
		a.tls, err = trusting(a.host, query.Get("ca"))
	}
	return a, err
}

// trusting returns settings that verify the host against the certificates in a file, or else the system's.
func trusting(host, path string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if path == "" {
		return config, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the option ca: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the option ca: %s holds no PEM certificate", path)
	}
	return config, nil
}

// secret returns the password to send. A server that checks none still refuses an empty one.
func (a *address) secret() string { return cmp.Or(a.Password, "anonymous") }
