package kernel

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// maxHistory is how many cells are remembered. None is written to disk, since cells may hold secrets.
	maxHistory = 1000
	// historySession is the number of the only session there is.
	historySession = 1
)

type history []historyEntry

type historyEntry struct {
	line int
	code string
}

type historyQuery struct {
	Kind                 string `json:"hist_access_type"`
	Session, Start, Stop int
	N                    int
	Pattern              string
	Unique, Output       bool
}

func (h *history) add(line int, code string) {
	*h = append((*h)[max(len(*h)-maxHistory+1, 0):], historyEntry{line, code})
}

// find answers a history_request, oldest first.
func (h history) find(q historyQuery) [][]any {
	pattern := regexp.MustCompile("(?s)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(q.Pattern)) + "$")
	found, seen := [][]any{}, map[string]bool{}
	for _, e := range slices.Backward(h) {
		wanted := true
		switch q.Kind {
		case "range":
			wanted = (q.Session == 0 || q.Session == historySession) && e.line >= q.Start && (q.Stop == 0 || e.line < q.Stop)
		case "search":
			wanted = (q.Pattern == "" || pattern.MatchString(e.code)) && (!q.Unique || !seen[e.code])
		}
		if !wanted {
			continue
		}
		seen[e.code] = true
		var item any = e.code
		if q.Output {
			item = []any{e.code, nil}
		}
		if found = append(found, []any{historySession, e.line, item}); len(found) == q.N {
			break
		}
	}
	slices.Reverse(found)
	return found
}
