package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/types"
)

// TooManyColumns is the refusal of a file that is too wide.
func TooManyColumns(path string) error {
	return fmt.Errorf("%s has more columns than the limit of %d", path, types.MaxColumns)
}

// UniqueNames names blank columns by their position, from column1, and numbers those that repeat, as in a and a_2.
func UniqueNames(names []string) []string {
	written, taken, next := types.Names{}, types.Names{}, map[string]int{}
	for _, name := range names {
		written[name] = true
	}
	unique := make([]string, len(names))
	for i, name := range names {
		base := name
		if name == "" {
			base = "column" + strconv.Itoa(i+1)
		}
		free := base
		for taken[free] || free != name && written[free] {
			next[base]++
			free = base + "_" + strconv.Itoa(next[base]+1)
		}
		taken[free], unique[i] = true, free
	}
	return unique
}

// Match returns, for each of a table's columns, its position among a file's own names, or -1 if the file lacks it.
// Names match exactly, or else but for case. Unless the union was asked for, the file must have the same columns.
func Match(table, own []string, path string, options *spec.Options) ([]int, error) {
	positions, extra := pair(table, own)
	problem := ""
	switch lacking := slices.Index(positions, -1); {
	case options.UnionByName:
		return positions, nil
	case lacking >= 0:
		problem = fmt.Sprintf("lacks the column %q", table[lacking])
	case len(extra) > 0:
		problem = fmt.Sprintf("has the extra column %q", own[extra[0]])
	default:
		return positions, nil
	}
	return nil, fmt.Errorf("%s %s; to combine files whose columns differ, add %s", path, problem, spec.Spell("union_by_name", true))
}

// Union returns the table's names, followed by those of a file that are new.
func Union(table, own []string) []string {
	_, extra := pair(table, own)
	for _, at := range extra {
		table = append(table, own[at])
	}
	return table
}

// pair returns where each of table is in own, and the positions in own that are left over.
func pair(table, own []string) (positions, extra []int) {
	positions = slices.Repeat([]int{-1}, len(table))
	used := make([]bool, len(own))
	for _, key := range []func(string) string{strings.Clone, strings.ToLower} {
		free := map[string]int{}
		for i, name := range slices.Backward(own) {
			if !used[i] {
				free[key(name)] = i
			}
		}
		for i, name := range table {
			if positions[i] >= 0 {
				continue
			}
			if at, found := free[key(name)]; found && !used[at] {
				positions[i], used[at] = at, true
			}
		}
	}
	for i := range own {
		if !used[i] {
			extra = append(extra, i)
		}
	}
	return positions, extra
}
