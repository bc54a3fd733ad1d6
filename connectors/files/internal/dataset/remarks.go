package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Remarks gathers what a reading skipped or changed, for one line to the user. A nil Remarks forgets all.
type Remarks struct {
	mu      sync.Mutex
	counts  map[string]int
	columns map[string][]string
}

// Count adds n to a remark such as "skipped %d empty row(s)".
func (r *Remarks) Count(remark string, n int) {
	if r == nil || n == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[string]int{}
	}
	r.counts[remark] += n
}

// Column adds a column to a remark such as "read NA as null".
func (r *Remarks) Column(remark, column string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.columns == nil {
		r.columns = map[string][]string{}
	}
	if at, found := slices.BinarySearch(r.columns[remark], column); !found {
		r.columns[remark] = slices.Insert(r.columns[remark], at, column)
	}
}

// String returns the line, which is empty if there is nothing to say.
func (r *Remarks) String() string {
	const mostNamed = 3
	r.mu.Lock()
	defer r.mu.Unlock()
	var parts []string
	for _, remark := range slices.Sorted(maps.Keys(r.counts)) {
		n, plural := r.counts[remark], "s"
		if n == 1 {
			plural = ""
		}
		parts = append(parts, strings.NewReplacer("%d", fmt.Sprint(n), "(s)", plural).Replace(remark))
	}
	for _, remark := range slices.Sorted(maps.Keys(r.columns)) {
		columns := r.columns[remark]
		if len(columns) > mostNamed {
			columns = []string{fmt.Sprint(len(columns), " columns")}
		}
		parts = append(parts, remark+" in "+strings.Join(columns, ", "))
	}
	return strings.Join(strings.Fields(strings.Join(parts, "; ")), " ")
}
