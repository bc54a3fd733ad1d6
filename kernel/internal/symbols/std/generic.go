package std

import (
	"cmp"
	"maps"
	"slices"
)

// Instances holds generic functions, by full name, compiled for the commonest types of data.
// The interpreter picks one by its signature; a cell that needs any other is compiled.
func Instances() map[string][]any {
	all := instances{}
	addOrdered[int](all)
	addOrdered[int64](all)
	addOrdered[float64](all)
	addOrdered[string](all)
	addMap[string, any](all)
	addMap[string, bool](all)
	return all
}

type instances map[string][]any

func (all instances) add(functions map[string]any) {
	for name, f := range functions {
		all[name] = append(all[name], f)
	}
}

func addOrdered[E cmp.Ordered](all instances) {
	all.add(map[string]any{
		"cmp.Compare":     cmp.Compare[E],
		"cmp.Or":          cmp.Or[E],
		"slices.Clone":    slices.Clone[[]E],
		"slices.Collect":  slices.Collect[E],
		"slices.Compact":  slices.Compact[[]E],
		"slices.Concat":   slices.Concat[[]E],
		"slices.Contains": slices.Contains[[]E],
		"slices.Equal":    slices.Equal[[]E],
		"slices.Index":    slices.Index[[]E],
		"slices.Max":      slices.Max[[]E],
		"slices.Min":      slices.Min[[]E],
		"slices.Reverse":  slices.Reverse[[]E],
		"slices.Sort":     slices.Sort[[]E],
		"slices.SortFunc": slices.SortFunc[[]E],
		"slices.Sorted":   slices.Sorted[E],
	})
	addMap[string, E](all)
	addMap[int, E](all)
}

func addMap[K comparable, V any](all instances) {
	all.add(map[string]any{"maps.Clone": maps.Clone[map[K]V], "maps.Keys": maps.Keys[map[K]V]})
}
