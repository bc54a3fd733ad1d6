package nb

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/kernel/internal/host"
	"github.com/rowmill/rowmill/kernel/internal/ipynb"
	"github.com/rowmill/rowmill/kernel/internal/output"
)

// App shows the controls above what draw prints, shows and returns. When the user changes a control, the run before is
// cancelled and draw runs again; nothing else does. Without a front end, draw runs once with the controls' first values.
//
// draw may return nil for nothing, or an error to fail.
func App(ctx context.Context, draw func(ctx context.Context) any, controls ...Control) error {
	a := &app{draw: draw}
	var settings []string
	for _, c := range controls {
		if err := c.base().err; err != nil {
			return err
		}
		a.controls = append(a.controls, c.base())
		settings = append(settings, c.base().String())
	}
	summary := output.Bundle{"text/plain": strings.Join(settings, "   ")}
	live, ok := host.Current().(host.Live)
	if !ok {
		host.Current().Emit(output.Event{Kind: output.Display, Data: summary})
		return a.run(ctx)
	}
	a.live = live
	live.OnRerun(a.close)
	return a.start(ctx, summary)
}

type app struct {
	draw     func(context.Context) any
	controls []*control
	live     host.Live
	// models are the app's own widgets; canvas is the one that holds the output.
	models []*model
	canvas *model

	mu     sync.Mutex
	shown  ipynb.Outputs
	cancel func()
}

func (a *app) run(ctx context.Context) error {
	switch value := a.draw(ctx).(type) {
	case nil:
		return nil
	case error:
		return value
	default:
		return Show(ctx, value)
	}
}

// start draws before it shows the widgets, so that a reader who has no widgets gets the first picture instead.
func (a *app) start(ctx context.Context, fallback output.Bundle) error {
	err := func() error {
		defer a.live.Divert(a.record)()
		return a.run(ctx)
	}()
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		for _, e := range a.shown.Events {
			a.live.Emit(e)
		}
		return err
	}
	root, err := a.openWidgets()
	if err != nil {
		return err
	}
	bundle := fallback
	for _, e := range a.shown.Events {
		if len(e.Data) > 0 {
			bundle = maps.Clone(e.Data)
		}
	}
	bundle[widgetViewMIME] = root.view()
	a.live.Emit(output.Event{Kind: output.Display, Data: bundle})
	return nil
}

func (a *app) openWidgets() (root *model, err error) {
	open := func(m module, class string, fields state) *model {
		opened, openErr := openModel(a.live.Comms(), newState(m, class, fields), listener{})
		if err = errors.Join(err, openErr); openErr != nil {
			return &model{comm: &host.Comm{}}
		}
		a.models = append(a.models, opened)
		return opened
	}
	inputs := []string{}
	for _, c := range a.controls {
		m, err := c.open(a.live.Comms())
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, m.ref())
		c.watch(a)
	}
	wrap := open(baseModule, "Layout", state{"flex_flow": "row wrap", "grid_gap": "0 16px"})
	row := open(controlsModule, "HBox", state{"children": inputs, "layout": wrap.ref()})
	a.canvas = open(outputModule, "Output", state{"outputs": a.shown.List()})
	return open(controlsModule, "VBox", state{"children": []string{row.ref(), a.canvas.ref()}}), err
}

func (a *app) record(e output.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	visible := a.shown.Clearing || e.Kind != output.Display || len(e.Data) > 0
	a.shown.Apply(e)
	if a.canvas != nil && visible && !e.Wait {
		a.canvas.set("update", "outputs", a.shown.List())
	}
}

// abandon cancels the run that is under way or waiting.
func (a *app) abandon() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cancel != nil {
		a.cancel()
	}
}

func (a *app) redraw(cause *control) {
	a.abandon()
	cancel := a.live.Later(a.record, func(ctx context.Context) error {
		if cause.field == "" {
			cause.put(true)
			defer cause.put(false)
		}
		ClearOnNext(ctx)
		err := a.run(ctx)
		if err == nil {
			// An empty display triggers the clearing if draw showed nothing, so that no stale picture stays.
			a.live.Emit(output.Event{Kind: output.Display, Data: output.Bundle{}})
		}
		return err
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cancel = cancel
}

// close lets go of the app, and of the frames that its function holds, once its cell no longer shows it.
func (a *app) close() {
	a.abandon()
	for _, c := range a.controls {
		c.unwatch(a)
	}
	for _, m := range a.models {
		_ = m.comm.Close() // only encoding could fail, and there is nothing to encode
	}
}
