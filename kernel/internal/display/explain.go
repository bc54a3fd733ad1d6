package display

import (
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dataflow"
)

// The most that is shown of a step's description, of a line of its SQL, and of how deep its branch lies.
const (
	maxOperationWidth = 600
	maxSQLWidth       = 4000
	maxIndent         = 6
)

const planStyle = `<style>` +
	`.rowmill-plan.rowmill-plan.rowmill-plan td{vertical-align:top}` +
	`.rowmill-plan.rowmill-plan.rowmill-plan td.step{white-space:normal;min-width:280px;max-width:620px;overflow-wrap:anywhere}` +
	`.rowmill-plan .branch{margin-left:4px;padding-left:12px;border-left:2px solid #8885}` +
	`.rowmill-plan.rowmill-plan :is(code,pre){background:none;color:inherit;padding:0;font:12px/1.4 ui-monospace,monospace;white-space:pre-wrap}` +
	`.rowmill-plan.rowmill-plan pre{margin:5px 0 2px;padding:6px 9px;border-left:3px solid #3f90da;background:#3f90da18;max-height:320px;overflow:auto}` +
	`.rowmill-plan .reason{margin:5px 0 2px;padding:4px 9px;border-left:3px solid #ffa90e;background:#ffa90e1c}` +
	`.rowmill-plan .remote{padding:1px 7px;border-radius:9px;background:#3f90da38}` +
	`.rowmill-plan .share{display:inline-block;height:9px;margin-right:6px;border-radius:2px;background:#3f90da}` +
	`</style>`

func explanationBundle(e *dataflow.Explanation) (map[string]any, error) {
	if err := e.Err(); err != nil {
		return nil, err
	}
	return map[string]any{mimeText: printable(e.String()), mimeHTML: planHTML(e)}, nil
}

// printable is oneLine for each line of a plan or a query.
func printable(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text), "\n")
	for i, line := range lines {
		lines[i] = oneLine(line, maxSQLWidth)
	}
	return strings.Join(lines, "\n")
}

// planHTML lists the steps in the order of the data's flow. A branch is indented until it joins the main line.
func planHTML(e *dataflow.Explanation) string {
	var out strings.Builder
	estimated := slices.ContainsFunc(e.Steps, func(step dataflow.Step) bool { return step.Estimate >= 0 })
	out.WriteString(`<div class="rowmill-table rowmill-plan ` + plainText + `">` + tableStyle + planStyle)
	out.WriteString(`<table><thead><tr><th></th><th>step</th><th>runs in</th>`)
	if e.Profiled {
		out.WriteString(`<th class="n">rows</th><th class="n">memory</th><th class="n">busy</th><th>share of time</th>`)
	} else if estimated {
		out.WriteString(`<th class="n">estimated rows</th>`)
	}
	out.WriteString("</tr></thead><tbody>")
	var busy time.Duration
	for _, step := range e.Steps {
		busy += step.Busy
	}
	for i, depth := range depths(e.Steps) {
		step, indent := e.Steps[i], min(depth, maxIndent)
		place := "<i>local</i>"
		if step.Database != "" {
			place = `<span class="remote">` + html.EscapeString(oneLine(step.Database, 40)) + "</span>"
		}
		fmt.Fprintf(&out, `<tr><td class="n"><small>%d</small></td><td class="step">%s%s%s</td><td>%s</td>`,
			i+1, strings.Repeat(`<div class="branch">`, indent), stepHTML(i, step), strings.Repeat("</div>", indent), place)
		switch {
		case e.Profiled:
			out.WriteString(timingHTML(step.Timing, busy))
		case step.Estimate >= 0:
			out.WriteString(`<td class="n">` + grouped(step.Estimate) + "</td>")
		case estimated:
			out.WriteString("<td></td>")
		}
		out.WriteString("</tr>")
	}
	out.WriteString("</tbody></table>")
	if e.Profiled {
		fmt.Fprintf(&out, `<div class="caption"><small>%s by the clock, %s over all cores, at most %s of memory</small></div>`,
			duration(e.Elapsed), duration(e.CoreTime), byteSize(e.PeakMemory))
	}
	return out.String() + "</div>"
}

// depths returns how many branches away from the main line each step is. A step's first input continues its line.
func depths(steps []dataflow.Step) []int {
	depth := make([]int, len(steps))
	for i := range len(steps) - 1 {
		depth[i] = len(steps)
	}
	for i := len(steps) - 1; i >= 0; i-- {
		for n, input := range steps[i].Inputs {
			depth[input] = min(depth[input], depth[i]+min(n, 1))
		}
	}
	return depth
}

func stepHTML(position int, step dataflow.Step) string {
	text := "<b>" + html.EscapeString(oneLine(step.Verb, maxCellWidth)) + "</b> "
	if step.SQL == "" {
		text += "<code>" + html.EscapeString(oneLine(step.Operation, maxOperationWidth)) + "</code>"
	} else {
		text += "<pre>" + html.EscapeString(printable(step.SQL)) + "</pre>"
	}
	if len(step.Inputs) > 1 || len(step.Inputs) == 1 && step.Inputs[0] != position-1 {
		numbers := make([]string, len(step.Inputs))
		for i, input := range step.Inputs {
			numbers[i] = strconv.Itoa(input + 1)
		}
		text += " <small>from " + strings.Join(numbers, ", ") + "</small>"
	}
	if step.Reason != "" {
		text += `<div class="reason">Local work starts here: ` + html.EscapeString(oneLine(step.Reason, maxOperationWidth)) + "</div>"
	}
	return text
}

func timingHTML(t dataflow.Timing, allBusy time.Duration) string {
	aside := func(amount int64, what string) string {
		if amount == 0 {
			return ""
		}
		return "<br><small>" + byteSize(amount) + " " + what + "</small>"
	}
	rows, memory := grouped(t.RowsOut)+aside(t.BytesRead, "read"), ""
	if t.CacheHit {
		rows += "<br><small>cached</small>"
	}
	if t.PeakMemory > 0 {
		memory = byteSize(t.PeakMemory)
	}
	share := 100 * float64(t.Busy) / float64(max(allBusy, 1))
	return fmt.Sprintf(`<td class="n" title="%s in">%s</td><td class="n">%s</td><td class="n" title="%s waiting">%s</td>`+
		`<td><span class="share" style="width:%.0fpx"></span><small>%.0f%%</small></td>`,
		counted(t.RowsIn, "row"), rows, memory+aside(t.BytesSpilled, "spilled"), duration(t.Waiting), duration(t.Busy), share, share)
}

func duration(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f ms", 1000*d.Seconds())
}

func byteSize(bytes int64) string {
	units := []string{"B", "kB", "MB", "GB", "TB"}
	size := float64(bytes)
	for ; size >= 999.5 && len(units) > 1; units = units[1:] {
		size /= 1000
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}
