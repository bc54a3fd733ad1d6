package fn

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// kernel computes a function for every row of its Flat arguments, also for the null rows, whose values are arbitrary.
// It returns a vector of its own making, on which the caller then sets the nulls that are marked in the job.
type kernel func(j *job, args []*vec.Vector) *vec.Vector

// Kernel computes one call or cast. It belongs to one goroutine.
type Kernel struct {
	// Operands are the expressions whose values Run takes. The kernel has taken in the call's other arguments.
	Operands []plan.Expr
	// Cost is roughly the work per row, where an addition is 1.
	Cost int
	// AnyForm says that the kernel has no use for flattened arguments.
	AnyForm bool

	run       kernel
	seesNulls bool
	job       job
}

// binding is a Kernel in the making.
type binding struct {
	*Kernel
	call *plan.Call
	now  time.Time
}

// keep drops all operands but those at the given positions.
func (b *binding) keep(positions ...int) {
	b.Operands = nil
	for _, i := range positions {
		b.Operands = append(b.Operands, b.call.Args[i])
	}
}

// Failure is the first row of a batch for which a function has no result.
type Failure struct {
	Row    int
	Reason string
}

// Bind returns the kernel of a Call or a Cast, suited to the arguments that are literals. now is the run's clock.
// And, or and coalesce have none, as they decide which of their arguments are computed.
func Bind(e plan.Expr, now time.Time) (*Kernel, error) {
	k := &Kernel{Operands: plan.Operands(e), Cost: defaultCost, job: job{t: e.Type()}}
	switch e := e.(type) {
	case *plan.Cast:
		k.job.lenient = e.Try
		k.run, k.Cost = castKernel(e.X.Type(), e.T)
	case *plan.Call:
		if f := byName[e.Name]; f != nil {
			k.run, k.seesNulls, k.Cost = f.run, f.seesNulls, cmp.Or(f.cost, defaultCost)
			if f.bind != nil {
				k.run = f.bind(&binding{Kernel: k, call: e, now: now})
			}
		}
	}
	if k.run == nil {
		return nil, fmt.Errorf("%s cannot be computed here", plan.Format(e))
	}
	return k, nil
}

// Run computes the given number of rows from the values of Operands. It may overwrite the slice args.
func (k *Kernel) Run(arena *vec.Arena, rows int, args []*vec.Vector) (*vec.Vector, *Failure) {
	j := &k.job
	j.arena, j.rows, j.nulls, j.ownsNulls, j.failure = arena, rows, nil, false, nil
	for i, arg := range args {
		if !k.AnyForm {
			args[i] = arg.Flatten(arena)
		}
		if !k.seesNulls {
			j.addNulls(args[i].Nulls)
		}
	}
	out := k.run(j, args)
	if j.failure != nil {
		return nil, j.failure
	}
	j.addNulls(out.Nulls)
	out.Type, out.Nulls = j.t, j.nulls
	return out, nil
}

// job is one run of a kernel.
type job struct {
	arena *vec.Arena
	rows  int
	t     types.Type // of the result
	// nulls marks the rows whose result is null, or is nil.
	nulls     []bool
	ownsNulls bool
	// lenient makes a failure a null.
	lenient bool
	failure *Failure
	// textSize is the bytes for each row that the last run wrote.
	textSize int
}

// resultOf returns the vector to fill, and its values.
func resultOf[T any](j *job) (*vec.Vector, []T) {
	out := j.arena.New(j.t, j.rows)
	return out, vec.Values[T](out)
}

// share returns a result that has the values of v.
func (j *job) share(v *vec.Vector) *vec.Vector {
	out := j.arena.Header(*v)
	out.Nulls, out.Distinct = nil, false
	return out
}

func (j *job) isNull(row int) bool { return j.nulls != nil && j.nulls[row] }

func (j *job) setNull(row int) {
	if !j.ownsNulls {
		shared := j.nulls
		j.nulls, j.ownsNulls = j.arena.NoNulls(j.rows), true
		copy(j.nulls, shared)
	}
	j.nulls[row] = true
}

// addNulls marks further rows as null. It does not change the mask that it is given.
func (j *job) addNulls(mask []bool) {
	switch {
	case mask == nil:
	case j.nulls == nil:
		j.nulls = mask
	default:
		both := vec.Alloc[bool](j.arena, j.rows)
		simd.Or(both, j.nulls, mask)
		j.nulls, j.ownsNulls = both, true
	}
}

// addAnyNulls is addNulls for a mask that is likely to be false throughout.
func (j *job) addAnyNulls(mask []bool) {
	if simd.Count(mask) > 0 {
		j.addNulls(mask)
	}
}

// fail says that a row has no result. That is no error if the row is null anyway.
func (j *job) fail(row int, reason string) {
	switch {
	case j.isNull(row):
	case j.lenient:
		j.setNull(row)
	case j.failure == nil:
		j.failure = &Failure{Row: row, Reason: reason}
	}
}

// each fills out with f of each value. It is small enough that the compiler inlines both it and a literal f.
func each[A, R any](out []R, in []A, f func(A) R) {
	for i, x := range in[:len(out)] {
		out[i] = f(x)
	}
}

// unary is the kernel of a function of one fixed-width value that is costly enough to bear a call for each row.
// A row fails for the given reason where f returns false.
func unary[A, R any](reason string, f func(A) (R, bool)) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[R](j)
		for i, x := range vec.Values[A](args[0])[:len(out)] {
			var ok bool
			if out[i], ok = f(x); !ok {
				j.fail(i, reason)
			}
		}
		return v
	}
}

// binary is unary for two values.
func binary[A, B, R any](reason string, f func(A, B) (R, bool)) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[R](j)
		a, b := vec.Values[A](args[0])[:len(out)], vec.Values[B](args[1])[:len(out)]
		for i := range out {
			var ok bool
			if out[i], ok = f(a[i], b[i]); !ok {
				j.fail(i, reason)
			}
		}
		return v
	}
}

// orNull turns the failures of a kernel into nulls.
func orNull(run kernel) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		j.lenient = true
		return run(j, args)
	}
}

// same is the kernel that changes only the type.
func same(j *job, args []*vec.Vector) *vec.Vector { return j.share(args[0]) }

// via runs first, whose result has the type t, and hands that to second in place of the first argument.
func via(first kernel, t types.Type, second kernel) kernel {
	var rest []*vec.Vector
	return func(j *job, args []*vec.Vector) *vec.Vector {
		final := j.t
		j.t = t
		middle := first(j, args)
		j.t, middle.Type = final, t
		rest = append(append(rest[:0], middle), args[1:]...)
		return second(j, rest)
	}
}

// bounded sets the bounds of a result.
func bounded(v *vec.Vector, low, high int64) *vec.Vector {
	v.Bounds = vec.Bounds{Known: true, Min: low, Max: high}
	return v
}

// within reports whether v's values are known to lie from low to high.
func within(v *vec.Vector, low, high int64) bool {
	return v.Bounds.Known && v.Bounds.Min >= low && v.Bounds.Max <= high
}

// hasNulls reports whether some argument may hold a null.
func hasNulls(args []*vec.Vector) bool {
	return slices.ContainsFunc(args, func(v *vec.Vector) bool { return v.Nulls != nil })
}
