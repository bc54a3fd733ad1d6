//go:build !amd64

package parquet

func expandSnappy(_, _ []byte) bool { return false }
