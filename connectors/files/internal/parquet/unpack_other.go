//go:build !amd64

package parquet

func unpack(out []uint32, packed []byte, bit, width int) { unpackPortable(out, packed, bit, width) }
