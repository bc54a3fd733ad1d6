package ipynb

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/output"
)

// Outputs is what a front end would show after a series of events.
type Outputs struct {
	Events []output.Event
	// Clearing is set by a Clear that waits for the next output.
	Clearing bool
}

// Apply records an event.
func (o *Outputs) Apply(e output.Event) {
	switch e.Kind {
	case output.Update:
		for i := range o.Events {
			if o.Events[i].DisplayID == e.DisplayID {
				o.Events[i].Data = e.Data
			}
		}
		return
	case output.Clear:
		if o.Clearing = e.Wait; !e.Wait {
			o.Events = nil
		}
		return
	}
	if o.Clearing {
		o.Events, o.Clearing = nil, false
	}
	if last := len(o.Events) - 1; e.Kind == output.Stream && last >= 0 && o.Events[last].Kind == e.Kind && o.Events[last].Name == e.Name {
		o.Events[last].Text += e.Text
		return
	}
	o.Events = append(o.Events, e)
}

// Shown returns the events without the displays that are empty, such as a progress bar that has cleared itself.
func (o *Outputs) Shown() []output.Event {
	return slices.DeleteFunc(slices.Clone(o.Events), func(e output.Event) bool { return e.Kind == output.Display && len(e.Data) == 0 })
}

// List returns the outputs in nbformat's form, with text unsplit.
func (o *Outputs) List() []map[string]any {
	list := []map[string]any{}
	for _, e := range o.Shown() {
		content := e.Content()
		delete(content, "transient")
		content["output_type"] = string(e.Kind)
		list = append(list, content)
	}
	return list
}

func (o *Outputs) stored() []map[string]any {
	list := o.List()
	for i, e := range o.Shown() {
		switch e.Kind {
		case output.Stream:
			list[i]["text"] = splitLines(e.Text)
		case output.Display, output.Result:
			list[i]["data"] = storedBundle(e.Data)
		}
	}
	return list
}

func storedBundle(bundle output.Bundle) output.Bundle {
	stored := output.Bundle{}
	for mime, value := range bundle {
		stored[mime] = value
		if text, ok := value.(string); ok && (strings.HasPrefix(mime, "text/") || mime == "image/svg+xml") {
			stored[mime] = splitLines(text)
		}
	}
	return stored
}
