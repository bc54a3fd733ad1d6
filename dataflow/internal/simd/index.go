package simd

import "bytes"

// Index returns where sought first lies within text[start:end], as a position in text, or -1.
// It may look at the bytes that follow, which makes it quick on short strings that lie in one buffer.
func Index(text []byte, start, end int, sought []byte) int {
	at, settled := indexWide(text, start, end, sought)
	if settled {
		return at
	}
	if found := bytes.Index(text[at:end], sought); found >= 0 {
		return at + found
	}
	return -1
}
