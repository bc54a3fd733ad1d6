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
func plainLoop() (sum float64, state uint64, hits int) {
	for i := range 50_000_000 {
		sum += float64(i) * 0.5
		state = state*6364136223846793005 + 1
		if state>>40 < 1<<23 {
			hits++
		}
	}
	return sum, state, hits
}

// BenchmarkLoop sets a compiled cell beside the same loop in this program.
func BenchmarkLoop(b *testing.B) {
	b.Run("go", func(b *testing.B) {
		for b.Loop() {
			plainLoop()
		}
	})
	b.Run("cell", func(b *testing.B) {
		const loop = `sum, state, hits := 0.0, uint64(0), 0
			for i := range 50_000_000 {
				sum += float64(i) * 0.5
				state = state*6364136223846793005 + 1
				if state>>40 < 1<<23 {
					hits++
				}
			}`
		n := newNotebook(b, Options{})
		n.run(loop)
		for b.Loop() {
			n.run(loop)
		}
	})
}
