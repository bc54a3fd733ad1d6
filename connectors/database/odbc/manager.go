package odbc

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
)

// Manager is a driver manager with an ODBC 3 environment. It is safe for concurrent use.
type Manager struct {
	calls *Calls
	env   Handle
	// listing is held while the environment's one cursor over drivers or sources is in use.
	listing sync.Mutex
}

var system = sync.OnceValues(func() (*Manager, error) {
	calls, err := systemCalls()
	if err != nil {
		return nil, err
	}
	return NewManager(calls)
})

// System returns the system's driver manager, or an error that says how to install one.
func System() (*Manager, error) { return system() }

// ReplaceSystem puts a test double in the place of the system's driver manager. Call it before any database is opened.
func ReplaceSystem(m *Manager) { system = func() (*Manager, error) { return m, nil } }

// NewManager returns a manager over a table of calls.
func NewManager(calls *Calls) (*Manager, error) {
	const version3 = 3
	m := &Manager{calls: calls}
	if !calls.AllocHandle(HandleEnv, 0, &m.env).ok() || !calls.SetEnvAttr(m.env, AttrVersion, version3, 0).ok() {
		return nil, errors.New("the ODBC driver manager cannot make an ODBC 3 environment")
	}
	return m, nil
}

// Source is a named data source.
type Source struct {
	Name, Driver string
}

// Drivers returns the names of the installed drivers.
func (m *Manager) Drivers() []string {
	var names []string
	for _, entry := range m.list(m.calls.DriversW) {
		names = append(names, entry.Name)
	}
	return names
}

// Sources returns the user's and the system's data sources.
func (m *Manager) Sources() []Source { return m.list(m.calls.DataSourcesW) }

func (m *Manager) list(next func(Handle, uint16, *uint16, int16, *int16, *uint16, int16, *int16) Return) []Source {
	const fetchNext, fetchFirst, room = 1, 2, 1024
	m.listing.Lock()
	defer m.listing.Unlock()
	var all []Source
	for direction := uint16(fetchFirst); ; direction = fetchNext {
		name, detail := make([]uint16, room), make([]uint16, room)
		var length int16
		if !next(m.env, direction, &name[0], room, &length, &detail[0], room, &length).ok() {
			return all
		}
		all = append(all, Source{Name: fromWide(name), Driver: fromWide(detail)})
	}
}

// toWide returns text as UTF-16, with a zero after it.
func toWide(text string) []uint16 {
	wide := make([]uint16, 0, len(text)+1)
	for _, r := range text {
		wide = utf16.AppendRune(wide, r)
	}
	return append(wide, 0)
}

func fromWide(wide []uint16) string { return string(utf16.Decode(untilZero(wide))) }

func untilZero[T byte | uint16](text []T) []T {
	if end := slices.Index(text, 0); end >= 0 {
		return text[:end]
	}
	return text
}

// Diagnostic is one record of what a driver says about a failure.
type Diagnostic struct {
	// State is the SQLSTATE, and Native the server's own code.
	State   string
	Native  int32
	Message string
}

// Error is the failure of a call, with all its diagnostics.
type Error struct {
	Records []Diagnostic
}

// Error joins the records.
func (e *Error) Error() string {
	if len(e.Records) == 0 {
		return "the ODBC driver failed, and gave no reason"
	}
	texts := make([]string, len(e.Records))
	for i, record := range e.Records {
		texts[i] = fmt.Sprintf("%s (SQLSTATE %s)", strings.TrimSpace(record.Message), record.State)
	}
	return strings.Join(slices.Compact(texts), "; ")
}

func (e *Error) has(statePrefix string) bool {
	return slices.ContainsFunc(e.Records, func(d Diagnostic) bool { return strings.HasPrefix(d.State, statePrefix) })
}

// diagnose collects the records of the latest call on a handle.
func (m *Manager) diagnose(kind int16, handle Handle, narrow bool) *Error {
	const room, mostRecords = 8192, 16
	failure := new(Error)
	for number := int16(1); number <= mostRecords; number++ {
		var record Diagnostic
		var length int16
		if narrow {
			state, text := make([]byte, 8), make([]byte, room)
			if !m.calls.GetDiagRec(kind, handle, number, &state[0], &record.Native, &text[0], room, &length).ok() {
				break
			}
			record.State, record.Message = string(untilZero(state)), strings.ToValidUTF8(string(untilZero(text)), "?")
		} else {
			state, text := make([]uint16, 8), make([]uint16, room)
			if !m.calls.GetDiagRecW(kind, handle, number, &state[0], &record.Native, &text[0], room, &length).ok() {
				break
			}
			record.State, record.Message = fromWide(state), fromWide(text)
		}
		failure.Records = append(failure.Records, record)
	}
	return failure
}
