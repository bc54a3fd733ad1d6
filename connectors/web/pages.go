package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// page is the reply to one request.
type page struct {
	address *url.URL
	status  int
	header  http.Header
	body    []byte
	// records are those of a page that is counted. They are kept only until the next has been compared with them.
	records []any
	// unnumbered marks a first page that was asked for without its number.
	unnumbered bool
}

var (
	link     = regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^,<"])*)`)
	relation = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]*))`)
)

// PagesByLink follows the header Link with rel="next", as RFC 8288 defines it, until there is none.
func PagesByLink() Option {
	return paged(func(p *page) (*url.URL, error) {
		for _, target := range link.FindAllStringSubmatch(strings.Join(p.header.Values("Link"), ","), -1) {
			if rel := relation.FindStringSubmatch(target[2]); rel != nil && slices.Contains(strings.Fields(strings.ToLower(rel[1]+rel[2])), "next") {
				return p.address.Parse(target[1])
			}
		}
		return nil, nil
	})
}

// PagesByURL follows the address at a path in each reply, such as "links.next", until it is absent, null or empty.
func PagesByURL(path string) Option {
	return paged(func(p *page) (*url.URL, error) {
		next, err := p.textAt(path)
		if err != nil || next == "" {
			return nil, err
		}
		return p.address.Parse(next)
	})
}

// PagesByCursor sends the value at a path in each reply as the query parameter of the next request,
// until it is absent, null or empty.
func PagesByCursor(parameter, path string) Option {
	return paged(func(p *page) (*url.URL, error) {
		cursor, err := p.textAt(path)
		if err != nil || cursor == "" {
			return nil, err
		}
		return p.with(parameter, cursor), nil
	})
}

// PagesByNumber counts a query parameter up, from the value that Query gave it, until the array at the path records
// is empty. Without Query, one more request makes sure that the service counts from 1.
func PagesByNumber(parameter, records string) Option {
	return counted(parameter, records, true, func(int) int { return 1 })
}

// PagesByOffset is PagesByNumber for a parameter that counts the records to skip.
func PagesByOffset(parameter, records string) Option {
	return counted(parameter, records, false, func(got int) int { return got })
}

func counted(parameter, records string, numbered bool, step func(got int) int) Option {
	return paged(func(p *page) (*url.URL, error) {
		value, err := p.at(records)
		items, isArray := value.([]any)
		if err == nil && !isArray {
			err = fmt.Errorf("the reply has no array at %q", records)
		}
		if err != nil || len(items) == 0 {
			return nil, err
		}
		p.records = items
		current, err := strconv.Atoi(p.address.Query().Get(parameter))
		if p.unnumbered = err != nil && numbered; p.unnumbered {
			return p.with(parameter, "1"), nil
		}
		return p.with(parameter, strconv.Itoa(current+step(len(items)))), nil
	})
}

// repeats reports whether p is the page before it over again, as it should be only after an unnumbered one.
func (p *page) repeats(before *page) (bool, error) {
	same := p.records != nil && reflect.DeepEqual(p.records, before.records)
	before.records = nil
	switch {
	case same && !before.unnumbered:
		return false, errors.New("it has the same records as the page before; check the name of the parameter that counts")
	case !same && before.unnumbered && p.records != nil:
		return false, errors.New("the first page is not number 1; give its number with the option Query")
	}
	return same, nil
}

func paged(next func(*page) (*url.URL, error)) Option { return func(s *settings) { s.next = next } }

func (p *page) with(parameter, value string) *url.URL {
	next, query := *p.address, p.address.Query()
	query.Set(parameter, value)
	next.RawQuery = query.Encode()
	return &next
}

// at returns the value at a path such as data.items or results.0.next, or nil if there is none.
func (p *page) at(path string) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(p.body))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("the reply is not JSON: %w", err)
	}
	for _, key := range strings.FieldsFunc(path, func(r rune) bool { return r == '.' }) {
		items, _ := value.([]any)
		members, _ := value.(map[string]any)
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		} else {
			value = members[key]
		}
	}
	return value, nil
}

func (p *page) textAt(path string) (string, error) {
	value, err := p.at(path)
	switch value := value.(type) {
	case nil:
		return "", err
	case string, json.Number:
		return fmt.Sprint(value), nil
	}
	return "", fmt.Errorf("the value at %q is neither text nor a number", path)
}
