package child

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

// tailBytes is how much of a program's last output an error quotes.
const tailBytes = 2000

// Tail is a writer that keeps the end of what it is given.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-tailBytes):]...)
	t.text = t.text[max(0, len(t.text)-tailBytes):]
	return len(p), nil
}

// Suffix returns the text as the end of an error message, and forgets it.
func (t *Tail) Suffix() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.text), ""))
	if t.text = nil; text == "" {
		return ""
	}
	return "\n" + text
}

// Spotter passes text on, and calls Found in the place of each of the words, also where one spans several writes.
type Spotter struct {
	To    io.Writer
	Words []string
	Found func()
	held  []byte
}

// Write holds back only what may be the start of a word.
func (s *Spotter) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	return len(p), s.pass(false)
}

// Flush passes on what is held back.
func (s *Spotter) Flush() error { return s.pass(true) }

func (s *Spotter) pass(atEnd bool) error {
	for len(s.held) > 0 {
		at, length := s.next(atEnd)
		if _, err := s.To.Write(s.held[:at]); err != nil {
			return err
		}
		if s.held = s.held[at+length:]; length == 0 {
			break
		}
		s.Found()
	}
	return nil
}

// next returns the place and length of the first, longest word. A length of 0 means that the rest must wait.
func (s *Spotter) next(atEnd bool) (at, length int) {
	at, undecided := len(s.held), len(s.held)
	for _, word := range s.Words {
		if i := bytes.Index(s.held, []byte(word)); i >= 0 && (i < at || i == at && len(word) > length) {
			at, length = i, len(word)
		}
		for i := max(0, len(s.held)-len(word)+1); i < undecided && !atEnd; i++ {
			if strings.HasPrefix(word, string(s.held[i:])) {
				undecided = i
			}
		}
	}
	if undecided <= at {
		return undecided, 0
	}
	return at, length
}
