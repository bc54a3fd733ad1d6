package output

import "io"

// heldBytes is how much output waits before it is let go.
const heldBytes = 4 << 20

// Held is a target for a writer that cannot take anything back. It keeps the start of the output to itself,
// so that a short run which fails or restarts has written nothing.
type Held struct {
	w        io.Writer
	confirm  func() error
	held     []byte
	released bool
}

// Hold returns a target that calls confirm before it lets go of output that is not yet whole.
func Hold(w io.Writer, confirm func() error) *Held { return &Held{w: w, confirm: confirm} }

// Released reports whether any output may have been written.
func (h *Held) Released() bool { return h.released }

func (h *Held) Write(p []byte) (int, error) {
	if !h.released && len(h.held)+len(p) <= heldBytes {
		h.held = append(h.held, p...)
		return len(p), nil
	}
	if !h.released {
		if err := h.confirm(); err != nil {
			return 0, err
		}
		if err := h.Commit(); err != nil {
			return 0, err
		}
	}
	return h.w.Write(p)
}

// Commit writes what is held.
func (h *Held) Commit() (err error) {
	if h.released = true; len(h.held) > 0 {
		_, err = h.w.Write(h.held)
	}
	h.held = nil
	return err
}

// Abort drops what is held.
func (h *Held) Abort() { h.held = nil }
