package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
)

// Reply is a successful answer, of one page or more, or else an error.
type Reply struct {
	name  string
	pages []*page
	err   error
	// hide masks the request's secrets, which a service may echo.
	hide func(string) string
}

// Err returns why the request failed, or nil.
func (r *Reply) Err() error { return r.err }

func (r *Reply) last() *page {
	if r.err != nil {
		return &page{}
	}
	return r.pages[len(r.pages)-1]
}

// Status returns the last page's status code, or 0 after an error.
func (r *Reply) Status() int { return r.last().status }

// Header returns a header of the last page.
func (r *Reply) Header(name string) string { return r.last().header.Get(name) }

// Text returns the body, with a line end between pages.
func (r *Reply) Text() string { return string(bytes.Join(r.bodies(), []byte("\n"))) }

func (r *Reply) bodies() [][]byte {
	bodies := make([][]byte, len(r.pages))
	for i, p := range r.pages {
		bodies[i] = p.body
	}
	return bodies
}

// Decode reads a reply of one page into target, as encoding/json does. In an any, a number is an exact json.Number.
func (r *Reply) Decode(target any) error {
	if r.err != nil {
		return r.err
	} else if len(r.pages) > 1 {
		return fmt.Errorf("%s: the reply has %d pages; Frame reads them all", r.name, len(r.pages))
	}
	decoder := json.NewDecoder(bytes.NewReader(r.last().body))
	decoder.UseNumber()
	if err := decoder.Decode(target); err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	return nil
}

// Frame returns the records of all pages. They lie at a path such as "data.items", or with "" are the reply itself.
// Nested objects become columns with names such as a.b. The options are those of files.JSON.
func (r *Reply) Frame(ctx context.Context, records string, options ...files.Option) *dataflow.Frame {
	if r.err != nil {
		return dataflow.Failed(r.err)
	}
	reading := []files.Option{files.Format("json"), files.UnionByName(true)}
	if records != "" {
		reading = append(reading, files.Records(records))
	}
	return files.ReadBytes(ctx, r.name, r.bodies(), append(reading, options...)...)
}

// String gives the request, the status and the start of the body, with secrets masked.
func (r *Reply) String() string {
	if r.err != nil {
		return "Reply(error: " + r.err.Error() + ")"
	}
	body := r.hide(string(r.pages[0].body))
	start := strings.ToValidUTF8(body[:min(len(body), quotedBytes)], "")
	return fmt.Sprintf("%s: %d, %d page(s)\n%s", r.name, r.Status(), len(r.pages), start)
}
