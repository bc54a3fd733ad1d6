//go:build !windows && !(odbc && cgo)

package odbc

// Linked says that this build calls the driver manager through github.com/alexbrainman/odbc/api.
const Linked = false

func useLinked(*Calls) {}
