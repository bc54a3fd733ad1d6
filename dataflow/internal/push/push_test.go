package push

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// picky is an engine that runs anything but the function named exotic.
type picky string

func (e picky) String() string { return string(e) }

func (e picky) Push(n plan.Node) (query driver.Query, err error) {
	var verbs []string
	plan.Walk(func(n plan.Node) {
		verbs = append(verbs, n.Origin().Verb)
		for _, expr := range plan.Exprs(n) {
			if plan.Contains(expr, func(part plan.Expr) bool { c, ok := part.(*plan.Call); return ok && c.Name == "exotic" }) {
				err = errors.New("it is exotic")
			}
		}
	}, n)
	return &remote{engine: e, node: n, sql: strings.Join(verbs, " ")}, err
}

type remote struct {
	engine  picky
	node    plan.Node
	sql     string
	refusal error
}

func (r *remote) Schema() types.Schema  { return types.Schema{{Name: "a", Type: types.Bool}} }
func (r *remote) String() string        { return r.sql }
func (r *remote) SQL() string           { return r.sql }
func (r *remote) Engine() driver.Engine { return r.engine }

func (r *remote) Open(context.Context, driver.Request) (driver.Scanner, error) {
	return nil, errors.ErrUnsupported
}

func (r *remote) Capped(_ int64, refusal error) driver.Query {
	return &remote{engine: r.engine, node: r.node, sql: r.sql, refusal: refusal}
}

func table(engine picky) plan.Node {
	return plan.NewScan(plan.Step{Verb: "Read"}, &remote{engine: engine})
}

// filter tests the first column with each function. One whose name starts with a capital can fail.
func filter(input plan.Node, functions ...string) plan.Node {
	var conditions []plan.Expr
	for _, name := range functions {
		conditions = append(conditions, &plan.Call{Name: name, Args: []plan.Expr{input.Columns()[0]}, T: types.Bool, Fallible: name[0] < 'a'})
	}
	return &plan.Filter{Step: plan.Step{Verb: "Filter", Detail: strings.Join(functions, " ")}, Input: input, Predicate: plan.And(conditions...)}
}

func split(t *testing.T, roots ...plan.Node) ([]plan.Node, Reasons) {
	t.Helper()
	split, reasons, err := Split(nil, roots...)
	if err != nil {
		t.Fatal(err)
	}
	return split, reasons
}

func queryOf(n plan.Node) *remote { return n.(*plan.Scan).Source.(*remote) }

func functions(n plan.Node) (names []string) {
	for _, condition := range plan.Conjuncts(n.(*plan.Filter).Predicate) {
		names = append(names, condition.(*plan.Call).Name)
	}
	return names
}

func TestOneConditionDoesNotStrandTheOthers(t *testing.T) {
	roots, reasons := split(t, filter(table("db"), "Early", "exotic", "plain", "Late"))
	query := queryOf(roots[0].Inputs()[0])
	if pushed, kept := functions(query.node), functions(roots[0]); !slices.Equal(pushed, []string{"Early", "plain"}) || !slices.Equal(kept, []string{"exotic", "Late"}) {
		t.Errorf("pushed %v and kept %v", pushed, kept)
	}
	if reasons[roots[0]] != "it is exotic" || !strings.Contains(query.refusal.Error(), "Filter(Early exotic plain Late) runs locally, because it is exotic") {
		t.Errorf("the reasons are %v, and the refusal is %v", reasons, query.refusal)
	}
}

func TestLocalEndsPushdownAndLiftsTheCap(t *testing.T) {
	for _, root := range []plan.Node{
		filter(&plan.Placement{Input: table("db")}, "plain"),
		&plan.Placement{Input: filter(table("db"), "exotic")},
	} {
		roots, _ := split(t, root)
		if query := queryOf(roots[0].(*plan.Filter).Input); query.sql != "Read" || query.refusal != nil {
			t.Errorf("the query is %q, with the refusal %v", query.sql, query.refusal)
		}
	}
}

func TestMustPushNamesTheLowestStep(t *testing.T) {
	_, _, err := Split(nil, &plan.Placement{MustPush: true, Input: filter(filter(table("db"), "exotic"), "plain")})
	if err == nil || err.Error() != "MustPush: Filter(exotic) cannot run in a database: it is exotic" {
		t.Errorf("got %v", err)
	}
	roots, _ := split(t, filter(&plan.Placement{MustPush: true, Input: filter(table("db"), "plain")}, "plain"))
	if sql := queryOf(roots[0]).sql; sql != "Read Filter Filter" {
		t.Errorf("got %q", sql)
	}
}

func TestTwoDatabasesMeetLocally(t *testing.T) {
	roots, reasons := split(t, &plan.Join{Left: filter(table("one"), "plain"), Right: table("two")})
	if left := queryOf(roots[0].Inputs()[0]); left.sql != "Read Filter" || reasons[roots[0]] != "it combines one with two" {
		t.Errorf("the left query is %q, and the reasons are %v", left.sql, reasons)
	}
}

func TestRowsThatTheDatabasePicksAreFetchedOnce(t *testing.T) {
	some := &plan.Limit{Input: table("db"), Count: 5}
	roots, _ := split(t, filter(some, "plain"), filter(some, "other"))
	if shared := roots[0].Inputs()[0]; shared != roots[1].Inputs()[0] || len(shared.(*plan.Scan).Hints) > 0 {
		t.Error("the two filters do not read one whole scan")
	}
}
