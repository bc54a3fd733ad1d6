package web

import (
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// Limits of one call.
const (
	// DefaultTimeout is how long one request may take, from connecting to its reply's last byte.
	DefaultTimeout = time.Minute
	// MaxReplyBytes is the most that the pages of one reply may hold together, after decompression.
	MaxReplyBytes = 1 << 30
	// MaxPages is the most pages that are followed. A reply with more is an error, never cut short.
	MaxPages = 100_000
	// MaxRetries is how often a request is repeated when the server answers with Retry-After.
	MaxRetries = 5
	// MaxRetryWait is the longest Retry-After that is waited for.
	MaxRetryWait = 5 * time.Minute
)

// Option adjusts one request or, given to Open, every request of a client.
type Option func(*settings)

type settings struct {
	header  http.Header
	query   url.Values
	timeout time.Duration
	secrets []string
	// next returns the address of the page after this one, or nil after the last.
	next func(page *page) (*url.URL, error)
}

// Header sets a header. Like all that you set, it is sent only to the host that was asked, never to one redirected to.
func Header(name, value string) Option {
	return func(s *settings) {
		s.header.Set(name, value)
		if credentialHeader.MatchString(name) {
			s.secrets = append(s.secrets, value, lastWord(value))
		}
	}
}

// Query adds a parameter to the address, escaped as it needs to be. A time is written as RFC 3339.
func Query(name string, value any) Option {
	if moment, ok := value.(time.Time); ok {
		value = moment.Format(time.RFC3339Nano)
	}
	return func(s *settings) { s.query.Add(name, fmt.Sprint(value)) }
}

// Timeout changes the time that each request may take, from DefaultTimeout.
func Timeout(limit time.Duration) Option { return func(s *settings) { s.timeout = limit } }
