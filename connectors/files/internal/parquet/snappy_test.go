package parquet

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
)

// checkSnappy fails if expandSnappy accepts a block and the library does not agree, or if it writes past its room.
func checkSnappy(t *testing.T, block []byte, size int) {
	t.Helper()
	room := make([]byte, size+padding)
	accepted := expandSnappy(room[:size], block)
	if !bytes.Equal(room[size:], make([]byte, padding)) {
		t.Fatalf("wrote past the end for %x", block)
	}
	if !accepted {
		return
	}
	if want, err := s2.Decode(nil, block); err != nil || !bytes.Equal(room[:size], want) {
		t.Fatalf("the library gives other bytes (error %v) for %x", err, block)
	}
}

// patchwork returns random bytes, mixed with repeats of earlier ones at many lengths and distances.
func patchwork(random *rand.Rand) (data []byte) {
	for range random.IntN(400) {
		n := 1 + random.IntN(1<<random.IntN(9))
		back := random.IntN(2) * min(len(data), 1+random.IntN(1<<random.IntN(14)))
		for range n {
			if back == 0 {
				data = append(data, byte(random.Uint32()))
			} else {
				data = append(data, data[len(data)-back])
			}
		}
	}
	return data
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 1000 {
		data := patchwork(random)
		block := s2.EncodeSnappy(nil, data)
		checkSnappy(t, block, len(data))
		checkSnappy(t, block[:random.IntN(len(block))], len(data))
		for range 10 {
			block[random.IntN(len(block))] = byte(random.Uint32())
			checkSnappy(t, block, len(data))
		}
	}
}

func FuzzSnappy(f *testing.F) {
	f.Add(s2.EncodeSnappy(nil, patchwork(rand.New(rand.NewPCG(3, 3)))))
	f.Fuzz(func(t *testing.T, block []byte) {
		size, _ := binary.Uvarint(block)
		checkSnappy(t, block, int(size%(1<<20)))
	})
}
