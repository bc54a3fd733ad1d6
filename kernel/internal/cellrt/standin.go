package cellrt

import (
	"fmt"
	"log"
	"reflect"
	"time"
	"unsafe"
)

// StandIn is a function that cells call in place of one that would end the process or ignore the stop button.
type StandIn struct {
	Name string // in this package
	Func any
}

// StandIns holds the stand-ins by the full name of what they replace. Those for methods are methods of Logger.
var StandIns = map[string]StandIn{
	"os.Exit":               {"Exit", Exit},
	"syscall.Exit":          {"Exit", Exit},
	"time.Sleep":            {"Sleep", Sleep},
	"log.Fatal":             {"Fatal", Fatal},
	"log.Fatalf":            {"Fatalf", Fatalf},
	"log.Fatalln":           {"Fatalln", Fatalln},
	"(*log.Logger).Fatal":   {"Fatal", (*Logger).Fatal},
	"(*log.Logger).Fatalf":  {"Fatalf", (*Logger).Fatalf},
	"(*log.Logger).Fatalln": {"Fatalln", (*Logger).Fatalln},
}

// Exit ends the cell, or the goroutine if the cell is over.
func Exit(status int) {
	r := Current()
	r.Stop(&Fault{Value: Exited{status}})
	panic(Exited{status})
}

// Logger is a log.Logger whose Fatal methods end only the cell.
type Logger log.Logger

func (l *Logger) exit(message string) {
	_ = (*log.Logger)(l).Output(3, message)
	Exit(1)
}

// Fatal stands in for the method of log.Logger.
func (l *Logger) Fatal(v ...any) { l.exit(fmt.Sprint(v...)) }

// Fatalf stands in for the method of log.Logger.
func (l *Logger) Fatalf(format string, v ...any) { l.exit(fmt.Sprintf(format, v...)) }

// Fatalln stands in for the method of log.Logger.
func (l *Logger) Fatalln(v ...any) { l.exit(fmt.Sprintln(v...)) }

// Fatal stands in for log.Fatal.
func Fatal(v ...any) { (*Logger)(log.Default()).exit(fmt.Sprint(v...)) }

// Fatalf stands in for log.Fatalf.
func Fatalf(format string, v ...any) { (*Logger)(log.Default()).exit(fmt.Sprintf(format, v...)) }

// Fatalln stands in for log.Fatalln.
func Fatalln(v ...any) { (*Logger)(log.Default()).exit(fmt.Sprintln(v...)) }

// Sleep is time.Sleep, cut short by a stop.
func Sleep(d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	Receive(timer.C)
}

// Receive is <-c, cut short by a stop.
func Receive[T any](c <-chan T) T {
	v, _ := ReceiveOK(c)
	return v
}

// ReceiveOK is v, ok := <-c, cut short by a stop.
func ReceiveOK[T any](c <-chan T) (v T, ok bool) {
	select {
	case v, ok = <-c:
		return v, ok
	default:
	}
	select {
	case v, ok = <-c:
		return v, ok
	case <-Current().done:
		panic(Halt())
	}
}

// Range is range c, cut short by a stop.
func Range[T any](c <-chan T) func(func(T) bool) {
	return func(yield func(T) bool) {
		for {
			if v, ok := ReceiveOK(c); !ok || !yield(v) {
				return
			}
		}
	}
}

// Sender sends on a channel. It is a type so that the value sent takes no part in type inference.
type Sender[T any] chan<- T

// To prepares to send on c.
func To[T any](c chan<- T) Sender[T] { return c }

// Send is c <- v, cut short by a stop.
func (c Sender[T]) Send(v T) {
	select {
	case c <- v:
		return
	default:
	}
	select {
	case c <- v:
	case <-Current().done:
		panic(Halt())
	}
}

// contained runs the body of a goroutine as part of the run with the given label, and makes its panic that run's failure.
func contained(label unsafe.Pointer, body func()) {
	setGoroutineLabel(label) // A timer's goroutine inherits none.
	if fault := Current().Do(body); fault != nil && fault.Value != Stop {
		Current().abort(fault)
	}
}

// Guard wraps a function that is about to run as a goroutine, so that its panic cannot end the process.
func Guard[F any](f F) F { return GuardValue(reflect.ValueOf(f)).Interface().(F) }

// GuardValue is Guard for the interpreter.
func GuardValue(f reflect.Value) reflect.Value {
	label := goroutineLabel()
	if plain, ok := f.Interface().(func()); ok {
		return reflect.ValueOf(func() { contained(label, plain) })
	}
	return reflect.MakeFunc(f.Type(), func(in []reflect.Value) (out []reflect.Value) {
		for t := range f.Type().Outs() {
			out = append(out, reflect.Zero(t))
		}
		contained(label, func() { out = Call(f, in) })
		return out
	})
}

// Call calls f with one argument for each parameter, so a slice for a variadic one.
func Call(f reflect.Value, in []reflect.Value) []reflect.Value {
	if f.Type().IsVariadic() {
		return f.CallSlice(in)
	}
	return f.Call(in)
}

// Check fails the cell if one of the values is an error or carries one.
func Check(values ...any) {
	for _, v := range values {
		if err := ErrorIn(v); err != nil {
			panic(Failure{err})
		}
	}
}

// Checked is Check for a value on its way into a variable.
func Checked[T any](v T) T {
	Check(v)
	return v
}

// ErrorIn returns v if it is an error, or else the error that its Err method reports.
func ErrorIn(v any) error {
	switch v := v.(type) {
	case error:
		return v
	case interface{ Err() error }:
		if value := reflect.ValueOf(v); value.Kind() != reflect.Pointer || !value.IsNil() {
			return v.Err()
		}
	}
	return nil
}
