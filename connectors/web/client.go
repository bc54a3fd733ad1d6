// Package web calls JSON services over HTTP: it builds bodies from Go values and frames, follows pages,
// and turns replies into frames.
package web

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/profiles"
)

// Client is a service's address, and the options of every request to it. It is safe for concurrent use.
type Client struct {
	base    *url.URL
	options []Option
	err     error
}

var credentialHeader = regexp.MustCompile(`(?i)auth|token|key|secret|cookie|password`)

// lastWord returns the token of a value such as "Bearer token".
func lastWord(value string) string { return value[strings.LastIndexByte(value, ' ')+1:] }

// Open returns a client for an http or https address, or for a profile, which supplies the address,
// headers, and a user and password for basic authentication.
func Open(ctx context.Context, addressOrProfile string, options ...Option) *Client {
	c := &Client{}
	if !strings.Contains(addressOrProfile, "://") {
		addressOrProfile, c.err = c.useProfile(ctx, addressOrProfile)
	}
	if c.options = append(c.options, options...); c.err == nil {
		c.base, c.err = parseAddress(addressOrProfile)
	}
	return c
}

func (c *Client) useProfile(ctx context.Context, name string) (address string, err error) {
	profile, err := profiles.Find(name)
	if err != nil {
		return "", err
	}
	secretHeader := func(header, value string, secrets ...string) {
		c.options = append(c.options, Header(header, value), func(s *settings) { s.secrets = append(s.secrets, secrets...) })
	}
	for header, source := range profile.Headers {
		secret, err := source.Fetch(ctx, header+" for "+name)
		if err != nil {
			return "", err
		}
		secretHeader(header, source.Prefix+secret, secret)
	}
	if profile.Password != nil {
		password, err := profile.Password.Fetch(ctx, "password for "+name)
		if err != nil {
			return "", err
		}
		secretHeader("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(profile.User+":"+password)), password)
	}
	return profile.URL, nil
}

func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("%s is not an http or https address", profiles.Redact(text))
	}
	return address, nil
}

// Err returns why the client could not be opened, or nil.
func (c *Client) Err() error { return c.err }

// String names the service. It holds no secret.
func (c *Client) String() string {
	if c.err != nil {
		return "Client(error: " + c.err.Error() + ")"
	}
	return "Client(" + shown(c.base) + ")"
}

// GoString is String for the verb %#v.
func (c *Client) GoString() string { return c.String() }

// shown leaves out the user, the password and the query, any of which may be a secret.
func shown(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// Get asks for an http or https address.
func Get(ctx context.Context, address string, options ...Option) *Reply {
	return Open(ctx, address).Get(ctx, "", options...)
}

// Post sends a body, as JSON writes it, to an http or https address.
func Post(ctx context.Context, address string, body any, options ...Option) *Reply {
	return Open(ctx, address).Post(ctx, "", body, options...)
}

// Get asks for a path under the client's address.
func (c *Client) Get(ctx context.Context, path string, options ...Option) *Reply {
	return c.Do(ctx, http.MethodGet, path, nil, options...)
}

// Post sends a body, as JSON writes it, to a path under the client's address.
func (c *Client) Post(ctx context.Context, path string, body any, options ...Option) *Reply {
	return c.Do(ctx, http.MethodPost, path, body, options...)
}

// Do sends a request with any method, and no body if that is nil. A status other than 2xx is the reply's error.
func (c *Client) Do(ctx context.Context, method, path string, body any, options ...Option) *Reply {
	if c.err != nil {
		return &Reply{err: c.err}
	}
	call := &call{
		method: strings.ToUpper(method), home: c.base,
		settings: settings{header: http.Header{}, query: url.Values{}, timeout: DefaultTimeout},
	}
	for _, option := range slices.Concat(c.options, options) {
		option(&call.settings)
	}
	address, err := call.address(path)
	reply := &Reply{name: call.method + " " + shown(address)}
	if err == nil && body != nil {
		call.body, err = JSON(ctx, body)
	}
	if err == nil {
		reply.pages, err = call.allPages(ctx, address)
	}
	secrets := slices.Concat(call.secrets, profiles.SecretsIn(address.String()))
	reply.hide = func(text string) string { return profiles.Hide(text, secrets...) }
	if err != nil {
		return &Reply{err: profiles.HideIn(fmt.Errorf("%s: %w", reply.name, err), secrets...)}
	}
	return reply
}
