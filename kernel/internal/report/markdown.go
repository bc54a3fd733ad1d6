package report

import (
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdown renders the text cells of one page and notes their headings.
type markdown struct {
	goldmark.Markdown
	dir      string
	ids      parser.IDs
	title    string
	sections []section
}

type section struct{ id, title string }

func newMarkdown(dir string) *markdown {
	return &markdown{dir: dir, ids: parser.NewContext().IDs(), Markdown: goldmark.New(
		goldmark.WithExtensions(extension.GFM),
		goldmark.WithParserOptions(parser.WithAutoHeadingID()),
		// HTML in a text cell is kept, as in Jupyter: whoever runs a notebook already trusts its author.
		goldmark.WithRendererOptions(html.WithUnsafe(), renderer.WithNodeRenderers(util.Prioritized(fenceRenderer{}, 100))),
	)}
}

func (m *markdown) render(w io.Writer, source string, attachments map[string]map[string]any) error {
	src := []byte(source)
	document := m.Parser().Parse(text.NewReader(src), parser.WithContext(parser.NewContext(parser.WithIDs(m.ids))))
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if image, ok := node.(*ast.Image); ok && entering {
			image.Destination = []byte(m.embed(string(image.Destination), attachments))
		}
		if heading, ok := node.(*ast.Heading); ok && entering {
			m.note(heading, src)
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		return err
	}
	return m.Renderer().Render(w, src, document)
}

func (m *markdown) note(heading *ast.Heading, src []byte) {
	title := textOf(heading, src)
	if heading.Level == 1 && m.title == "" {
		m.title = title
	}
	if id, ok := heading.AttributeString("id"); ok && heading.Level == 2 {
		m.sections = append(m.sections, section{fmt.Sprintf("%s", id), title})
	}
}

func textOf(node ast.Node, src []byte) (words string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(src))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words += textOf(child, src)
	}
	return words
}

// embed turns a link to an attached or local picture into a data URL. Any other link stays as it is.
func (m *markdown) embed(link string, attachments map[string]map[string]any) string {
	name, err := url.PathUnescape(link)
	if err != nil {
		return link
	}
	if attached, ok := strings.CutPrefix(name, "attachment:"); ok {
		for kind, data := range attachments[attached] {
			if encoded, ok := data.(string); ok {
				return "data:" + kind + ";base64," + encoded
			}
		}
	}
	kind := mime.TypeByExtension(filepath.Ext(name))
	if !strings.HasPrefix(kind, "image/") {
		return link
	}
	data, err := os.ReadFile(filepath.Join(m.dir, name))
	if err != nil {
		return link
	}
	return "data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// fenceRenderer colours fenced code as cells are coloured.
type fenceRenderer struct{}

func (fenceRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindFencedCodeBlock, func(w util.BufWriter, src []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		block := node.(*ast.FencedCodeBlock)
		code := highlight(string(block.Language(src)), string(block.Lines().Value(src)))
		_, err := fmt.Fprintf(w, "<pre class=\"source\"><code>%s</code></pre>\n", code)
		return ast.WalkContinue, err
	})
}
