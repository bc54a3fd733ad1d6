//go:build cgo

package native

const hasCgo = true
