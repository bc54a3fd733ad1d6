package output

import (
	"regexp"
	"strings"
	"sync"
)

var escapeSequence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]") })

// Plain returns terminal text without its colours, and without lines that a carriage return wrote over.
func Plain(text string) string {
	lines := strings.Split(escapeSequence().ReplaceAllString(text, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}
