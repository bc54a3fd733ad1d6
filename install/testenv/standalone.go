package testenv

import (
	"fmt"
	"runtime"
	"slices"
)

// T is the part of testing.TB that finding tools and starting servers needs.
type T interface {
	Helper()
	Cleanup(func())
	Fatal(args ...any)
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Standalone lends a T to a program that is no test, such as a benchmark. It returns what made work stop, if anything.
func Standalone(work func(T)) error {
	t, done := new(standalone), make(chan struct{})
	go func() {
		defer close(done)
		work(t)
	}()
	<-done
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
	return t.err
}

type standalone struct {
	cleanups []func()
	err      error
}

func (*standalone) Helper()                            {}
func (t *standalone) Cleanup(cleanup func())           { t.cleanups = append(t.cleanups, cleanup) }
func (t *standalone) Fatal(args ...any)                { t.Fatalf("%s", fmt.Sprint(args...)) }
func (t *standalone) Skipf(format string, args ...any) { t.Fatalf(format, args...) }

func (t *standalone) Fatalf(format string, args ...any) {
	t.err = fmt.Errorf(format, args...)
	runtime.Goexit()
}
