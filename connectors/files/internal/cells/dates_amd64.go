package cells

import (
	"golang.org/x/sys/cpu"

	"github.com/rowmill/rowmill/dataflow/vec"
)

type dateConstants struct {
	length, dashes, zeros, nines, tens, century, one, three, twelve, thirteen lanes
	era, perMonth, march, byHundred, perFourYears, epoch                      lanes
	order, monthDays                                                          [2][16]byte
}

var wideDateConstants = func() dateConstants {
	const none = 0x80
	order := [16]byte{0, 1, 2, 3, 5, 6, 8, 9, 4, 7, none, none, none, none, none, none}
	monthDays := [16]byte{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	return dateConstants{
		length: splat(10), dashes: splat('-'<<8 | '-'), zeros: splat(zeros), nines: wideConstants.nines, tens: wideConstants.tens,
		century: splat(1<<16 | 100), one: splat(1), three: splat(3), twelve: splat(12), thirteen: splat(13),
		era: splat(400), perMonth: splat(979), march: splat(2919), byHundred: splat(5243), perFourYears: splat(1461),
		epoch: splat(719468 + 146097), order: [2][16]byte{order, order}, monthDays: [2][16]byte{monthDays, monthDays},
	}
}()

//go:noescape
func datesAVX2(text *byte, spans *vec.Span, n int, values *int32, missed *uint32, k *dateConstants) int

// datesWide is the short way for four dates at a time. Missed has room for every row.
func datesWide(text []byte, spans []vec.Span, values []int32, missed []uint32) (done int, _ []uint32) {
	if done = len(spans) &^ 3; done == 0 || !cpu.X86.HasAVX2 {
		return 0, missed
	}
	return done, missed[:datesAVX2(&text[0], &spans[0], done, &values[:done][0], &missed[:done][0], &wideDateConstants)]
}
