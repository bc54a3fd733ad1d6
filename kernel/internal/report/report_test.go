package report

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/kernel/internal/ipynb"
	"github.com/rowmill/rowmill/kernel/internal/output"
)

func TestPage(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a b.png"), []byte("png"), 0o600); err != nil {
		t.Fatal(err)
	}
	const tag = "<script>alert(1)</script>"
	page, err := Render(&ipynb.Notebook{Cells: []*ipynb.Cell{
		{Type: ipynb.Markdown, Source: "# Fish & `chips`\n## One\n![](a%20b.png) ![](attachment:x.gif)\n\n|a|\n|-|\n|1|",
			Attachments: map[string]map[string]any{"x.gif": {"image/gif": "R0lG"}}},
		{Type: ipynb.Markdown, Source: "## One\n## Two\n```sql\nSELECT 1\n```"},
		{Type: ipynb.Code, Count: 1, Source: `x := "` + tag + `"`, Outputs: ipynb.Outputs{Events: []output.Event{
			{Kind: output.Stream, Name: output.Stdout, Text: tag},
			{Kind: output.Display, Data: output.Bundle{"text/plain": tag}},
			{Kind: output.Display, Data: output.Bundle{"application/json": []string{tag}}},
			{Kind: output.Display, Data: output.Bundle{"text/plain": "poor", "text/html": "<b>rich</b>"}},
			{Kind: output.Error, Traceback: []string{"\x1b[31mError\x1b[0m: " + tag}},
		}}},
	}}, filepath.Join(dir, "n.ipynb"))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"<title>Fish &amp; chips</title>", `<a href="#one-1">One</a>`, "data:image/png;base64,cG5n", "data:image/gif;base64,R0lG",
		"<table>", `<span class="keyword">SELECT</span>`, "<b>rich</b>", "Error: &lt;script&gt;", "did not finish",
	} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	for _, unwanted := range []string{"<script", "poor", "http"} {
		if strings.Contains(string(page), unwanted) {
			t.Errorf("the page has %s", unwanted)
		}
	}
}

func TestHighlightKeepsTheText(t *testing.T) {
	tags := regexp.MustCompile(`</?span[^>]*>`)
	for source, want := range map[string]string{
		"if f(1.5) < `a\"` { // it's \"x\"\n}": `<span class="comment">// it&#39;s &#34;x&#34;</span>`,
		"%%time\n%%sql t\nselect 'a--b' -- c":  `<span class="string">&#39;a--b&#39;</span>`,
		"%%R -i t\nf <- function(x) NA":        `<span class="keyword">function</span>`,
		"%%\n\"open":                           `<span class="magic">%%</span>`,
	} {
		got := highlightCell(source)
		if html.UnescapeString(tags.ReplaceAllString(got, "")) != source || !strings.Contains(got, want) {
			t.Errorf("%q gives %s", source, got)
		}
	}
}
