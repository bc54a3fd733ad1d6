// Package cache recognises a plan that has run before, and keeps results on disk.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"reflect"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// ErrUnpinned says that a plan may give other rows in another run, though nothing that we can see has changed.
var ErrUnpinned = errors.New("may change unseen")

// Fingerprint returns a name that differs whenever the plan's rows may. A version that is not empty vouches for
// queries, user code and volatile functions. Rows in memory are hashed if hashRows, and otherwise ErrUnpinned.
func Fingerprint(ctx context.Context, root plan.Node, version string, hashRows bool) (string, error) {
	p := &printer{
		ctx: ctx, to: sha256.New(), pinned: version != "", hashRows: hashRows,
		nodes: map[plan.Node]int{}, columns: map[plan.ColumnID]int{},
	}
	p.write(formatVersion, version)
	plan.Walk(func(n plan.Node) {
		p.nodes[n] = len(p.nodes)
		p.node(n)
	}, root)
	return hex.EncodeToString(p.to.Sum(nil)[:20]), p.err
}

// printer writes a plan out by reflection, so that no field, present or future, can be forgotten.
type printer struct {
	ctx              context.Context
	to               hash.Hash
	pinned, hashRows bool
	nodes            map[plan.Node]int
	columns          map[plan.ColumnID]int // IDs differ between processes, so they are numbered afresh
	err              error
}

func (p *printer) write(values ...any) {
	for _, value := range values {
		fmt.Fprintf(p.to, "%#v;", value)
	}
}

func (p *printer) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *printer) needPin(what string) {
	if !p.pinned {
		p.fail(fmt.Errorf("%s %w", what, ErrUnpinned))
	}
}

func (p *printer) node(n plan.Node) {
	if step, ok := n.(*plan.Map); ok && step.Version == "" {
		p.needPin("the step " + step.Verb)
	}
	p.value(reflect.ValueOf(n).Elem())
}

func (p *printer) value(v reflect.Value) {
	switch x := v.Interface().(type) {
	case nil, plan.Step, plan.Mapper:
		return
	case plan.ColumnID:
		if _, seen := p.columns[x]; !seen {
			p.columns[x] = len(p.columns)
		}
		p.write(p.columns[x])
		return
	case plan.Node:
		p.write(p.nodes[x])
		return
	case plan.Source:
		p.source(x)
		return
	case plan.Call:
		if x.Volatile {
			p.needPin(x.Name + "()")
		}
	}
	p.write(v.Type().String())
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			p.value(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			p.value(v.Field(i))
		}
	case reflect.Slice:
		p.write(v.Len())
		for i := range v.Len() {
			p.value(v.Index(i))
		}
	default:
		p.write(v.Interface())
	}
}

func (p *printer) source(source plan.Source) {
	switch source := source.(type) {
	case driver.Remote:
		p.needPin("a database's table")
		query, err := source.Engine().Push(plan.NewScan(plan.Step{}, source))
		if p.fail(err); err == nil {
			p.write(source.Engine().String(), query.SQL())
		}
	case driver.Versioned:
		version, err := source.Version(p.ctx)
		p.fail(err)
		p.write(version)
	default:
		if measured, ok := source.(driver.Measured); ok && p.hashRows && measured.Statistics().Exact {
			p.fail(encode(p.ctx, p.to, source.(driver.Source)))
		} else {
			p.fail(fmt.Errorf("%s %w", source, ErrUnpinned))
		}
	}
}

// eachBatch reads all of a source in order.
func eachBatch(ctx context.Context, source driver.Source, take func(*vec.Batch) error) error {
	scan := plan.NewScan(plan.Step{}, source)
	scanner, err := source.Open(ctx, driver.Request{Fields: scan.Fields, Columns: scan.Out, Workers: 1})
	if err != nil {
		return err
	}
	defer scanner.Close()
	for reader := scanner.NewReader(); ctx.Err() == nil; {
		if _, err := reader.Claim(ctx); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := reader.Read(ctx, take); err != nil {
			return err
		}
	}
	return ctx.Err()
}
