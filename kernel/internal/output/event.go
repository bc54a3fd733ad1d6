// Package output collects what a cell prints and displays, in order, in batches and within limits.
package output

// Kind is the type of an event, named as in Jupyter's protocol.
type Kind string

// The kinds of event.
const (
	Stream  Kind = "stream"
	Display Kind = "display_data"
	Update  Kind = "update_display_data"
	Result  Kind = "execute_result"
	Error   Kind = "error"
	Clear   Kind = "clear_output"
)

// The names of the two streams.
const (
	Stdout = "stdout"
	Stderr = "stderr"
)

// Bundle holds one value in several forms, by MIME type.
type Bundle = map[string]any

// Event is one change to a cell's output.
type Event struct {
	Kind Kind
	// Name is a stream's name or an error's kind; Text is the stream's text or the error's message.
	Name, Text string
	Traceback  []string
	Data       Bundle
	// DisplayID lets a later Update replace a Display.
	DisplayID string
	// Count is a Result's execution count.
	Count int
	// Wait puts off a Clear until the next output arrives.
	Wait bool
}

// Content returns the event as the content of a Jupyter message.
func (e Event) Content() map[string]any {
	switch e.Kind {
	case Stream:
		return map[string]any{"name": e.Name, "text": e.Text}
	case Error:
		return map[string]any{"ename": e.Name, "evalue": e.Text, "traceback": append([]string{}, e.Traceback...)}
	case Clear:
		return map[string]any{"wait": e.Wait}
	}
	content := map[string]any{"data": e.Data, "metadata": map[string]any{}}
	if e.Kind == Result {
		content["execution_count"] = e.Count
	}
	if e.DisplayID != "" {
		content["transient"] = map[string]any{"display_id": e.DisplayID}
	}
	return content
}

// Sink receives events, one at a time.
type Sink func(Event)
