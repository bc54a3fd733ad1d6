package session

import "testing"

func BenchmarkGlueCell(b *testing.B) {
	n := interpreted(b)
	n.run(threeRows)
	for b.Loop() {
		n.run(`top := rows.Filter("n > ?", 1).Select("n").Limit(5)`)
	}
}

func BenchmarkFirstCell(b *testing.B) {
	for b.Loop() {
		interpreted(b).run("_, _, _ = files.CSV, database.Open, plotting.Box")
	}
}

//go:noinline
func plainLoop() (sum float64, hash int) {
	for i := range 50_000_000 {
		sum += float64(i) * 0.5
		hash ^= i * 31
	}
	return sum, hash
}

// BenchmarkLoop sets a compiled cell beside the same loop in this program.
func BenchmarkLoop(b *testing.B) {
	b.Run("go", func(b *testing.B) {
		for b.Loop() {
			plainLoop()
		}
	})
	b.Run("cell", func(b *testing.B) {
		const loop = "sum, hash := 0.0, 0\nfor i := range 50_000_000 {\nsum += float64(i) * 0.5\nhash ^= i * 31\n}"
		n := newNotebook(b, Options{})
		n.run(loop)
		for b.Loop() {
			n.run(loop)
		}
	})
}
