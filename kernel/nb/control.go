package nb

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/kernel/internal/host"
)

// Control is an input of an App: a slider, select, checkbox, text box, date picker or button. It can also be shown alone,
// for later cells to read.
type Control interface {
	// MIMEBundle returns the control in the forms that notebooks show.
	MIMEBundle(ctx context.Context) (map[string]any, error)
	base() *control
}

// control is what all kinds of control share.
type control struct {
	class, style, label string
	// fields is the widget's fixed state; field names the one that the user changes, and is empty for a button.
	fields state
	field  string
	// parse checks a value from the front end.
	parse func(json.RawMessage) (value any, ok bool)
	// describe writes the present value for a reader.
	describe func() string
	err      error

	mu    sync.Mutex
	value any
	model *model
	apps  []*app
}

func (c *control) base() *control { return c }

func (c *control) get() any {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.value
}

func (c *control) put(value any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value = value
}

func (c *control) String() string {
	if c.describe == nil {
		return "[" + c.label + "]"
	}
	return c.label + ": " + c.describe()
}

// MIMEBundle returns the control as a widget and, for front ends that have none, as text.
func (c *control) MIMEBundle(context.Context) (map[string]any, error) {
	if c.err != nil {
		return nil, c.err
	}
	bundle := map[string]any{"text/plain": c.String()}
	if live, ok := host.Current().(host.Live); ok {
		m, err := c.open(live.Comms())
		if err != nil {
			return nil, err
		}
		bundle[widgetViewMIME] = m.view()
	}
	return bundle, nil
}

// open creates the widget the first time that it is shown.
func (c *control) open(comms *host.Comms) (*model, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.model != nil {
		return c.model, nil
	}
	look := newState(controlsModule, c.style, nil)
	if c.field != "" {
		look["description_width"] = "initial" // or a label of more than a few letters is cut off
	}
	look["_view_module"], look["_view_name"] = baseModule.name, "StyleView"
	style, err := openModel(comms, look, listener{})
	if err != nil {
		return nil, err
	}
	s := newState(controlsModule, c.class, state{"description": c.label, "style": style.ref()})
	maps.Copy(s, c.fields)
	if c.field != "" {
		s[c.field] = c.value
	}
	c.model, err = openModel(comms, s, listener{arrive: c.arrive, receive: c.receive})
	return c.model, err
}

// change returns the value that a message gives the control, if any.
func (c *control) change(msg widgetMessage) (value any, ok bool) {
	if c.field == "" {
		return true, msg.Method == "custom" && msg.Content.Event == "click"
	}
	raw, found := msg.State[c.field]
	if msg.Method != "update" || !found {
		return nil, false
	}
	return c.parse(raw)
}

func (c *control) arrive(msg widgetMessage) {
	if _, ok := c.change(msg); ok {
		for _, a := range c.watchers() {
			a.abandon()
		}
	}
}

func (c *control) receive(msg widgetMessage) {
	value, ok := c.change(msg)
	if !ok {
		// The front end must not go on showing a value that the control does not have.
		if _, refused := msg.State[c.field]; refused {
			c.model.set("update", c.field, c.get())
		}
		return
	}
	if c.field != "" {
		c.put(value)
		c.model.set("echo_update", c.field, value)
	}
	for _, a := range c.watchers() {
		a.redraw(c)
	}
}

func (c *control) watchers() []*app {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.apps)
}

func (c *control) watch(a *app) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.apps = append(c.apps, a)
}

func (c *control) unwatch(a *app) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.apps = slices.DeleteFunc(c.apps, func(other *app) bool { return other == a })
}

// parser accepts the JSON of a T that is valid.
func parser[T any](valid func(T) bool) func(json.RawMessage) (any, bool) {
	return func(raw json.RawMessage) (any, bool) {
		var value *T
		if json.Unmarshal(raw, &value) != nil || value == nil || valid != nil && !valid(*value) {
			return nil, false
		}
		return *value, true
	}
}
