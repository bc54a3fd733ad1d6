package types

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// MaxColumns is the most columns that a table may have.
const MaxColumns = 100_000

// Find returns the position of name among names: an exact match, or else the only one that differs in case.
// The error calls the thing what ("column", "table") and offers the nearest name.
func Find(what, name string, names []string) (int, error) {
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	found := -1
	for i, candidate := range names {
		if !strings.EqualFold(candidate, name) {
			continue
		}
		if found >= 0 {
			return -1, fmt.Errorf("%s %q could be %q or %q; match its case", what, name, names[found], candidate)
		}
		found = i
	}
	switch {
	case found >= 0:
		return found, nil
	case len(names) == 0:
		return -1, fmt.Errorf("no %s %q", what, name)
	}
	return -1, fmt.Errorf("no %s %q; the nearest is %q", what, name, Nearest(name, names))
}

// Nearest returns the one of names that takes the fewest edits to reach from name.
func Nearest(name string, names []string) string {
	// Longer names are compared by their start, to keep the cost of an error small.
	fold := func(s string) []rune { return []rune(strings.ToLower(s[:min(len(s), 64)])) }
	best, fewest, wanted := "", -1, fold(name)
	for _, candidate := range names {
		if edits := editDistance(wanted, fold(candidate)); fewest < 0 || edits < fewest {
			best, fewest = candidate, edits
		}
	}
	return best
}

func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Names is a set of column names that are in use.
type Names map[string]bool

// Claim adds name to the set and returns it. A name in use gets the suffix _right, then _right2, and so on.
func (taken Names) Claim(name string) string {
	free := name
	for n := 1; taken[free]; n++ {
		free = name + "_right"
		if n > 1 {
			free += strconv.Itoa(n)
		}
	}
	taken[free] = true
	return free
}

// Quote returns name as an identifier that is safe in any expression.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteIfNeeded quotes a name unless it is one plain word. It is for showing names, as it knows no keywords.
func QuoteIfNeeded(name string) string {
	if name == "" || unicode.IsDigit([]rune(name)[0]) || strings.ContainsFunc(name, notInWord) {
		return Quote(name)
	}
	return name
}

func notInWord(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
