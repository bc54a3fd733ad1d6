package excel

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
)

// area is a block of cells, numbered from 1. A zero is an edge that is left open.
type area struct{ left, top, right, bottom int }

var rangeText = regexp.MustCompile(`^([A-Z]*)(\d*)(?::([A-Z]*)(\d*))?$`)

func parseRange(text string) (area, error) {
	parts := rangeText.FindStringSubmatch(strings.ToUpper(strings.ReplaceAll(text, "$", "")))
	var edges [4]int
	ok := parts != nil
	for i := 0; ok && i < len(edges); i++ {
		var err error
		switch part := parts[i+1]; {
		case part == "":
		case i%2 == 0:
			edges[i], err = excelize.ColumnNameToNumber(part)
		default:
			edges[i], err = strconv.Atoi(part)
		}
		ok = err == nil && (i < 2 || edges[i] == 0 || edges[i] >= edges[i-2])
	}
	if !ok {
		return area{}, fmt.Errorf("%q is not a range of cells, such as B3:F200, B3:F or B:F", text)
	}
	return area{edges[0], edges[1], edges[2], edges[3]}, nil
}

// fit closes the open edges around the cells that are in use.
func (a area) fit(rows [][]string) (area, error) {
	a.top, a.bottom = max(a.top, 1), min(cmp.Or(a.bottom, len(rows)), len(rows))
	left, right := excelize.MaxColumns, 0
	for _, row := range rows[min(a.top-1, a.bottom):a.bottom] {
		if first := slices.IndexFunc(row, func(value string) bool { return value != "" }); first >= 0 {
			left, right = min(left, first+1), max(right, len(row))
		}
	}
	if a.left, a.right = cmp.Or(a.left, left), cmp.Or(a.right, right); a.left > a.right {
		return area{top: 1}, nil
	}
	if (a.right-a.left+1)*(a.bottom-a.top+1) > spec.MaxWorkbookBytes {
		return a, errTooLarge
	}
	return a, nil
}
