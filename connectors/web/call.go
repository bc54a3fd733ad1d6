package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/connectors/database/profiles"
	"github.com/rowmill/rowmill/dataflow/driver"
)

const (
	maxRedirects = 10
	// quotedBytes is how much of a failed reply's body its error quotes.
	quotedBytes = 500
)

// call is one request and the pages that follow it.
type call struct {
	settings
	method string
	// home is the only origin that gets the user's headers.
	home     *url.URL
	body     []byte
	received int64
}

// address puts path under the client's address, and adds the parameters. It is never nil.
func (c *call) address(path string) (*url.URL, error) {
	relative, err := url.Parse(path)
	if err != nil || relative.Scheme != "" || relative.Host != "" {
		return c.home, errors.New("the path must lie under the client's address; web.Get takes a whole address")
	}
	address := *c.home
	if relative.Path != "" {
		address = *c.home.JoinPath(relative.EscapedPath())
	}
	parts := []string{address.RawQuery, relative.RawQuery, c.query.Encode()}
	address.RawQuery = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "&")
	return &address, nil
}

func (c *call) allPages(ctx context.Context, address *url.URL) (pages []*page, err error) {
	for seen := map[string]bool{}; address != nil; {
		if seen[address.String()] || len(pages) == MaxPages {
			return nil, fmt.Errorf("the pages do not end: after %d of them, the next is one too many or one that was read before", len(pages))
		}
		seen[address.String()] = true
		page, err := c.patiently(ctx, address)
		if address = nil; err == nil && c.next != nil {
			address, err = c.next(page)
		}
		repeated := false
		if err == nil && len(pages) > 0 {
			repeated, err = page.repeats(pages[len(pages)-1])
		}
		if repeated {
			pages = pages[:len(pages)-1]
		}
		if err != nil && len(pages) > 0 {
			return nil, fmt.Errorf("page %d: %w", len(pages)+1, err)
		} else if err != nil {
			return nil, err
		}
		pages = append(pages, page)
	}
	if c.next != nil && len(pages) == 1 { // a misspelt path looks just like a last page
		driver.Notify(ctx, "%s gave one page, which names no next one", c.home.Host)
	}
	return pages, nil
}

// patiently repeats a request for as long as the server asks for that, if repeating it can do no harm.
func (c *call) patiently(ctx context.Context, address *url.URL) (*page, error) {
	idempotent := slices.Contains([]string{"GET", "HEAD", "PUT", "DELETE", "OPTIONS"}, c.method) || c.header.Get("Idempotency-Key") != ""
	for retries := 0; ; retries++ {
		p, err := c.once(ctx, address)
		if err != nil || p.status/100 == 2 {
			return p, err
		}
		wait, asked := p.retryAfter()
		if !asked || !idempotent || retries == MaxRetries || wait > MaxRetryWait {
			return nil, c.refusal(p)
		}
		driver.Notify(ctx, "%s asks us to wait %v", address.Host, wait)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *call) refusal(p *page) error {
	text := fmt.Sprint(p.status, " ", http.StatusText(p.status))
	if after := p.header.Get("Retry-After"); after != "" {
		text += " (Retry-After: " + after + ")"
	}
	// Secrets are hidden before the cut, which could leave half of one.
	if body := strings.TrimSpace(profiles.Hide(string(p.body), c.secrets...)); body != "" {
		text += ": " + strings.ToValidUTF8(body[:min(len(body), quotedBytes)], "")
	}
	return errors.New(text)
}

func (p *page) retryAfter() (time.Duration, bool) {
	if p.status != http.StatusTooManyRequests && p.status != http.StatusServiceUnavailable {
		return 0, false
	}
	text := p.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	moment, err := http.ParseTime(text)
	return max(time.Until(moment), 0), err == nil
}

func (c *call) once(ctx context.Context, address *url.URL) (*page, error) {
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	p, err := c.exchange(limited, address)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // its text repeats the address, with the query
	}
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("no whole reply within %v; the option Timeout allows longer", c.timeout)
	}
	return p, err
}

func (c *call) exchange(ctx context.Context, address *url.URL) (*page, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, address.String(), bytes.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	c.setHeaders(request)
	client := http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if c.setHeaders(next); len(earlier) >= maxRedirects {
			return fmt.Errorf("more than %d redirects", maxRedirects)
		}
		if last := earlier[len(earlier)-1]; next.Method != last.Method && moved(last.URL, next) {
			return fmt.Errorf("the service has moved to %s, and the %s would arrive there as a GET; use that address", shown(next.URL), last.Method)
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes-c.received+1))
	if c.received += int64(len(body)); c.received > MaxReplyBytes {
		err = fmt.Errorf("the reply is larger than the limit of %d bytes", MaxReplyBytes)
	}
	return &page{address: response.Request.URL, status: response.StatusCode, header: response.Header, body: body}, err
}

// moved tells a redirect that asks for the same request elsewhere from one that points at the result of a request.
func moved(from *url.URL, next *http.Request) bool {
	samePath := strings.TrimSuffix(from.Path, "/") == strings.TrimSuffix(next.URL.Path, "/")
	elsewhere := from.Scheme != next.URL.Scheme || from.Host != next.URL.Host || from.Path != next.URL.Path
	status := next.Response.StatusCode
	return status == http.StatusMovedPermanently || status == http.StatusFound && samePath && elsewhere
}

// setHeaders starts afresh, since net/http carries all but a few headers over to whichever host it is sent on to.
func (c *call) setHeaders(request *http.Request) {
	request.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {"rowmill"}}
	if request.ContentLength > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	if request.URL.Scheme == c.home.Scheme && strings.EqualFold(request.URL.Host, c.home.Host) {
		request.URL.User = c.home.User
		maps.Copy(request.Header, c.header)
	}
}
