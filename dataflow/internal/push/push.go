// Package push decides which parts of a plan run in the databases that hold their tables.
package push

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// MaxDownload is the most rows that are fetched, unasked, for a step that the database could not run.
const MaxDownload = 10_000_000

// Reasons says, for each node at which local work starts, why no database runs it.
type Reasons map[plan.Node]string

// Runner runs a split plan. A query calls it when it is read, if it needs a small local result first.
type Runner func(ctx context.Context, root plan.Node, sink driver.Sink) error

// Split replaces each largest part of the plans that one database can compute by a Scan of a driver.Query,
// which has the same columns. It obeys every plan.Placement, and leaves none. It does no I/O.
func Split(run Runner, roots ...plan.Node) ([]plan.Node, Reasons, error) {
	relevant := false
	plan.Walk(func(n plan.Node) {
		_, placed := n.(*plan.Placement)
		relevant = relevant || placed || remoteOf(n) != nil
	}, roots...)
	if !relevant {
		return roots, nil, nil
	}
	roots, err := checkMustPush(roots)
	if err != nil {
		return nil, nil, err
	}
	s := splitter{run: run, homes: findHomes(roots...), asked: askedFor(roots), done: map[plan.Node]plan.Node{}, reasons: Reasons{}}
	split := make([]plan.Node, len(roots))
	for i, root := range roots {
		split[i] = s.place(root, false)
	}
	return split, s.reasons, nil
}

// checkMustPush removes the placements that demand a database, and fails if one cannot be met.
func checkMustPush(roots []plan.Node) ([]plan.Node, error) {
	var failure error
	roots = plan.Transform(func(n plan.Node) plan.Node {
		placement, ok := n.(*plan.Placement)
		if !ok || !placement.MustPush {
			return n
		}
		if _, err := findHomes(placement.Input).push(placement.Input); err != nil && failure == nil {
			failure = fmt.Errorf("MustPush: %w", blame(placement.Input))
		}
		return placement.Input
	}, roots...)
	return roots, failure
}

// blame names the lowest step that keeps n out of a database.
func blame(n plan.Node) error {
	homes := findHomes(n)
	for {
		at := slices.IndexFunc(n.Inputs(), func(input plan.Node) bool {
			_, err := homes.push(input)
			return err != nil
		})
		if at < 0 {
			_, err := homes.push(n)
			return fmt.Errorf("%s cannot run in a database: %w", describe(n), err)
		}
		n = n.Inputs()[at]
	}
}

func describe(n plan.Node) string {
	step := n.Origin()
	if step.Detail == "" {
		return step.Verb
	}
	return step.Verb + "(" + step.Detail + ")"
}

// askedFor returns the nodes whose download the user has asked for, with Local.
func askedFor(roots []plan.Node) map[plan.Node]bool {
	var placements []plan.Node
	plan.Walk(func(n plan.Node) {
		if _, ok := n.(*plan.Placement); ok {
			placements = append(placements, n)
		}
	}, roots...)
	asked := map[plan.Node]bool{}
	plan.Walk(func(n plan.Node) { asked[n] = true }, placements...)
	return asked
}

type splitter struct {
	run     Runner
	homes   homes
	asked   map[plan.Node]bool
	done    map[plan.Node]plan.Node
	reasons Reasons
}

// place returns what stands for n in the split plan. Shrinks says that a local step above will drop rows.
func (s *splitter) place(n plan.Node, shrinks bool) plan.Node {
	placed, ok := s.done[n]
	if !ok {
		placed = s.placeOnce(n, shrinks)
		s.done[n] = placed
	}
	return placed
}

func (s *splitter) placeOnce(n plan.Node, shrinks bool) plan.Node {
	query, why := s.homes.push(n)
	switch {
	case why == nil:
		return scanOf(n, query)
	case len(n.Inputs()) == 0:
		return n
	}
	if query := s.inTwoSteps(n); query != nil {
		return scanOf(n, query)
	}
	if placement, ok := n.(*plan.Placement); ok {
		return s.place(placement.Input, false)
	}
	_, userCode := n.(*plan.Map)
	shrinks = !userCode && !s.asked[n] && (shrinks || dropsRows(n))
	local := s.placeParts(n)
	if local == nil {
		inputs := make([]plan.Node, len(n.Inputs()))
		for i, input := range n.Inputs() {
			inputs[i] = s.place(input, shrinks)
		}
		local = plan.WithInputs(n, inputs...)
	}
	for i, input := range local.Inputs() {
		query, pushed := remoteOf(input).(driver.Query)
		if !pushed {
			continue
		}
		s.reasons[local] = why.Error()
		// The scan was made by this split, so it may still be changed.
		scan, original := input.(*plan.Scan), n.Inputs()[i]
		if s.asked[original] {
			continue
		}
		if shrinks {
			scan.Source = query.Capped(MaxDownload, refusal(n, query, why))
		}
		if filter, ok := local.(*plan.Filter); ok && s.homes[original].readers == 1 && s.homes[original].engine != nil {
			scan.Hints = slices.DeleteFunc(plan.Conjuncts(filter.Predicate), func(e plan.Expr) bool { return plan.IsFallible(e) || plan.IsVolatile(e) })
		}
	}
	return local
}

func refusal(n plan.Node, query driver.Query, why error) error {
	return fmt.Errorf("%s runs locally, because %w, and would download more than %d million rows from %s; "+
		"filter or aggregate before it, or put Local() before it to allow the download",
		describe(n), why, MaxDownload/1_000_000, query.Engine())
}

// dropsRows reports whether running n locally may fetch far more rows than its result has.
func dropsRows(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter, *plan.Aggregate, *plan.Join:
		return true
	case *plan.Sort:
		return n.Top > 0
	}
	return false
}

// scanOf returns the scan that stands for n, which query computes.
func scanOf(n plan.Node, query driver.Query) *plan.Scan {
	scan := &plan.Scan{Step: n.Origin(), Source: query, Out: n.Columns(), Fields: make([]int, len(n.Columns()))}
	for i := range scan.Fields {
		scan.Fields[i] = i
	}
	for {
		switch below := n.(type) {
		case *plan.Project:
			n = below.Input
			continue
		case *plan.Scan:
			scan.Limit = below.Limit
		}
		return scan
	}
}

func remoteOf(n plan.Node) driver.Remote {
	if scan, ok := n.(*plan.Scan); ok {
		remote, _ := scan.Source.(driver.Remote)
		return remote
	}
	return nil
}

var (
	errLocalSource = errors.New("it reads rows that are not in the database")
	errUserCode    = errors.New("it runs your own code")
	errAskedLocal  = errors.New("it follows Local()")
	errPinned      = errors.New("its input is used twice, and the database might pick other rows each time")
)
