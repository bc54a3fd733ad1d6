//go:build !linux

package files_test

const childRole = "ROWMILL_FILES_CHILD"

func runChild(string) {}
