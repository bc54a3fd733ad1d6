package scan

import "unicode/utf8"

// InvalidUTF8 returns the position of the first byte that is not part of UTF-8 text, or -1.
func InvalidUTF8(text []byte) int {
	at := validPrefix(text)
	if utf8.Valid(text[at:]) {
		return -1
	}
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			return at
		}
		at += size
	}
}
