// Package report turns an executed notebook into one HTML page that needs no other file and no network.
package report

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/ipynb"
	"github.com/rowmill/rowmill/kernel/internal/output"
)

//go:embed report.css
var styleSheet string

// minContents is the number of sections from which a page gets a list of them.
const minContents = 3

type page struct {
	body     bytes.Buffer
	markdown *markdown
	failed   bool
}

// Render returns the page. Pictures that the text links to are looked for beside the notebook's file, path.
func Render(n *ipynb.Notebook, path string) ([]byte, error) {
	p := &page{markdown: newMarkdown(filepath.Dir(path))}
	for i, cell := range n.Cells {
		if err := p.cell(cell); err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
	}
	title := p.markdown.title
	if title == "" {
		title = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, `<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>
%s</style>
</head>
<body>
`, html.EscapeString(title), styleSheet)
	if sections := p.markdown.sections; len(sections) >= minContents {
		out.WriteString("<nav>\n")
		for _, s := range sections {
			fmt.Fprintf(&out, "<a href=\"#%s\">%s</a>\n", html.EscapeString(s.id), html.EscapeString(s.title))
		}
		out.WriteString("</nav>\n")
	}
	out.WriteString("<main>\n")
	if p.failed {
		out.WriteString(`<p class="failure">This run did not finish: <a href="#failure">a cell failed</a>.</p>` + "\n")
	}
	fmt.Fprintf(&out, "%s<footer>%s, run by rowmill</footer>\n</main>\n</body>\n</html>\n", &p.body, html.EscapeString(filepath.Base(path)))
	return out.Bytes(), nil
}

func (p *page) cell(c *ipynb.Cell) error {
	source := string(c.Source)
	switch {
	case strings.TrimSpace(source) == "":
	case c.Type == ipynb.Markdown:
		p.body.WriteString(`<section class="text">`)
		defer p.body.WriteString("</section>\n")
		return p.markdown.render(&p.body, source, c.Attachments)
	case c.Type == ipynb.Code:
		p.body.WriteString(`<section class="cell">`)
		defer p.body.WriteString("</section>\n")
		if stopsRun(c) {
			p.failed = true
			p.body.WriteString(`<a id="failure"></a>`)
		}
		if c.Count > 0 {
			fmt.Fprintf(&p.body, `<span class="count">%d</span>`, c.Count)
		}
		fmt.Fprintf(&p.body, `<pre class="source"><code>%s</code></pre>`, highlightCell(strings.TrimRight(source, "\n")))
		for _, e := range c.Outputs.Shown() {
			if err := p.output(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func stopsRun(c *ipynb.Cell) bool {
	events := c.Outputs.Events
	return !c.HasTag(ipynb.MayFailTag) && len(events) > 0 && events[len(events)-1].Kind == output.Error
}

func (p *page) output(e output.Event) error {
	switch e.Kind {
	case output.Stream:
		p.text(e.Name, e.Text)
	case output.Error:
		p.text("error", strings.Join(e.Traceback, "\n"))
	default:
		p.body.WriteString(`<div class="output">`)
		defer p.body.WriteString("</div>")
		return p.bundle(e.Data)
	}
	return nil
}

func (p *page) text(class, text string) {
	fmt.Fprintf(&p.body, "<pre class=\"output %s\">\n%s</pre>", class, html.EscapeString(strings.TrimRight(output.Plain(text), "\n")))
}

// bundle writes the richest form of a value.
func (p *page) bundle(b output.Bundle) error {
	for _, mime := range []string{"text/html", "image/svg+xml"} {
		if markup, ok := b[mime].(string); ok {
			p.body.WriteString(markup)
			return nil
		}
	}
	plain, _ := b["text/plain"].(string)
	for _, mime := range []string{"image/png", "image/jpeg", "image/gif"} {
		if data, ok := b[mime].(string); ok {
			fmt.Fprintf(&p.body, `<img src="data:%s;base64,%s" alt="%s">`, mime, html.EscapeString(data), html.EscapeString(plain))
			return nil
		}
	}
	if text, ok := b["text/markdown"].(string); ok {
		return p.markdown.render(&p.body, text, nil)
	}
	if value, ok := b["application/json"]; ok {
		text, err := json.MarshalIndent(value, "", "  ")
		fmt.Fprintf(&p.body, "<pre>%s</pre>", highlight("json", string(text)))
		return err
	}
	fmt.Fprintf(&p.body, "<pre>\n%s</pre>", html.EscapeString(output.Plain(plain)))
	return nil
}
