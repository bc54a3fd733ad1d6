package display

import (
	"fmt"
	"html"
	"strings"
)

// plainText are the classes that keep MathJax from reading the $ signs of data as formulas.
const plainText = "tex2jax_ignore mathjax_ignore"

// tableStyle takes its text colour from the page and makes its greys translucent, so that it suits any theme.
// The doubled class outranks the rules that Jupyter has for all tables.
const tableStyle = `<style>` +
	`.rowmill-table{font:13px/1.35 system-ui,sans-serif;font-variant-numeric:tabular-nums}` +
	`.rowmill-table .scroll{overflow:auto;max-height:860px}` +
	`.rowmill-table.rowmill-table table{border:0;border-collapse:collapse;margin:0;width:auto;table-layout:auto;font:inherit;color:inherit}` +
	`.rowmill-table.rowmill-table :is(th,td){border:0;border-bottom:1px solid #8883;padding:4px 10px;max-width:none;background:none;text-align:left;white-space:pre}` +
	`.rowmill-table.rowmill-table th{border-bottom:1.5px solid #8889;font-weight:600;vertical-align:bottom}` +
	`.rowmill-table.rowmill-table .n{text-align:right}` +
	`.rowmill-table.rowmill-table table tbody tr:nth-child(n){background:none}` +
	`.rowmill-table.rowmill-table table tbody tr:hover{background:#8882}` +
	`.rowmill-table small{font-size:11px;font-weight:400;opacity:.65}` +
	`.rowmill-table i{opacity:.5}` +
	`.rowmill-table svg{display:block;margin:0;max-width:none}` +
	`.rowmill-table .caption{padding:5px 10px}` +
	`.rowmill-table mark{margin-left:8px;padding:1px 6px;border-radius:4px;background:#ffa90e44;color:inherit;font-size:11px}` +
	`</style>`

func (t *table) html() string {
	var out strings.Builder
	out.WriteString(`<div class="rowmill-table ` + plainText + `">` + tableStyle + `<div class="scroll"><table><thead><tr>`)
	for _, c := range t.columns {
		fmt.Fprintf(&out, "<th%s>%s<br><small>%s</small></th>", c.class(), html.EscapeString(c.name), html.EscapeString(c.kind))
	}
	out.WriteString("</tr></thead><tbody>")
	line := func(value func(column) cell) {
		out.WriteString("<tr>")
		for _, c := range t.columns {
			out.WriteString("<td" + c.class() + value(c).html(c.number) + "</td>")
		}
		out.WriteString("</tr>")
	}
	for row := range t.rows {
		line(func(c column) cell { return c.cells[row] })
	}
	if t.hasMoreRows() {
		line(func(column) cell { return cell{text: "…", faint: true} })
	}
	out.WriteString(`</tbody></table></div><div class="caption"><small>` + t.caption(t.columns) + "</small>")
	if t.sampled {
		out.WriteString(" <mark>" + sampledLabel + "</mark>")
	}
	return out.String() + "</div></div>"
}

func (c column) class() string {
	if c.number {
		return ` class="n"`
	}
	return ""
}

// html returns the rest of the cell's opening tag, and its content.
func (c cell) html(number bool) string {
	content := html.EscapeString(c.text)
	switch {
	case c.bars != nil:
		content = c.picture()
	case c.faint:
		content = "<i>" + content + "</i>"
	case number:
		content = strings.ReplaceAll(content, " ", "\u2007") // a space as wide as a digit
	}
	if c.full != "" {
		return ` title="` + html.EscapeString(c.full) + `">` + content
	}
	return ">" + content
}

// picture draws the cell's bars. A viewer that strips SVG is left with the text that imitates them.
func (c cell) picture() string {
	const pitch, height = 6, 18
	var path strings.Builder
	for i, share := range c.bars {
		if share > 0 {
			fmt.Fprintf(&path, "M%d %dv-%.1fh%dV%dz", i*pitch, height, max(share*height, 1), pitch-1, height)
		}
	}
	return fmt.Sprintf(`<svg width="%d" height="%d"><desc>%s</desc><path fill="#3f90da" d="%s"/></svg>`, len(c.bars)*pitch, height, c.text, path.String())
}
