package hive

import (
	"cmp"
	"regexp"
	"strings"
)

// Error is a failure that the server reports.
type Error struct {
	// State is the SQLSTATE, or empty.
	State string
	// Message is the cause, and Detail all that the server said, with its stack traces.
	Message, Detail string
}

// Error gives the cause.
func (e *Error) Error() string { return e.Message }

var (
	stackFrames = regexp.MustCompile(`(?m)\n\s+(at \S+\(.*\)|\.\.\. \d+ more).*$`)
	wrappers    = regexp.MustCompile(`Error running query: |(\w+\.){2,}\w+(Exception|Error): `)
)

const longestMessage = 1000

// serverError keeps the first message of a chain of Java exceptions, and the last, which is the root cause.
func serverError(message, state string, trace ...string) error {
	detail := strings.Join(append([]string{message}, trace...), "\n")
	if message == "" && len(trace) > 0 {
		message = trace[0]
	}
	causes := strings.Split(wrappers.ReplaceAllString(stackFrames.ReplaceAllString(message, ""), ""), "\nCaused by: ")
	text := shorten(causes[0])
	if root, _, _ := strings.Cut(causes[len(causes)-1], "\n"); strings.Contains(text, "Vertex failed") && len(causes) > 1 {
		text = "the job failed: " + shorten(root)
	} else if !strings.Contains(text, root) {
		text += "; caused by: " + shorten(root)
	}
	if strings.Contains(message, "ASSERT_TRUE") {
		text += " (a number overflows, a date does not exist, or a timestamp to be stored is in the last second before 1970)"
	}
	return &Error{State: state, Message: cmp.Or(text, "the server failed, and gave no reason"), Detail: detail}
}

func shorten(text string) string {
	if text = strings.TrimSpace(text); len(text) > longestMessage {
		return strings.ToValidUTF8(text[:longestMessage], "") + "…"
	}
	return text
}
