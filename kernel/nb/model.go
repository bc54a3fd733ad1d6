package nb

import (
	"encoding/json"
	"maps"
	"sync"

	"github.com/rowmill/rowmill/kernel/internal/host"
)

// Names and versions from the protocol of Jupyter Widgets 8.
const (
	widgetTarget   = "jupyter.widget"
	widgetProtocol = "2.1.0"
	widgetViewMIME = "application/vnd.jupyter.widget-view+json"
)

type module struct{ name, version string }

var (
	baseModule     = module{"@jupyter-widgets/base", "2.0.0"}
	controlsModule = module{"@jupyter-widgets/controls", "2.0.0"}
	outputModule   = module{"@jupyter-widgets/output", "1.0.0"}
)

type state = map[string]any

// newState returns the state of a widget of the given class, such as "Button".
func newState(m module, class string, fields state) state {
	s := state{
		"_model_module": m.name, "_model_module_version": m.version, "_model_name": class + "Model",
		"_view_module": m.name, "_view_module_version": m.version, "_view_name": class + "View",
	}
	maps.Copy(s, fields)
	return s
}

// model is the kernel's copy of a widget that lives in the front end.
type model struct {
	comm *host.Comm

	mu    sync.Mutex
	state state
}

// widgetMessage is what a front end sends to a model.
type widgetMessage struct {
	Method  string
	State   map[string]json.RawMessage
	Content struct{ Event string }
}

// listener is told what the user does to a widget: first as the message arrives, then in its turn.
type listener struct {
	arrive, receive func(widgetMessage)
}

func openModel(comms *host.Comms, s state, l listener) (*model, error) {
	comm, err := comms.Open(widgetTarget, state{"state": s, "buffer_paths": []any{}}, state{"version": widgetProtocol})
	if err != nil {
		return nil, err
	}
	m := &model{comm: comm, state: s}
	comm.Handle(host.Handler{
		Arrive: decodeFor(l.arrive),
		Receive: decodeFor(func(msg widgetMessage) {
			if msg.Method == "request_state" {
				m.resend()
			} else if l.receive != nil {
				l.receive(msg)
			}
		}),
	})
	return m, nil
}

func decodeFor(f func(widgetMessage)) func(json.RawMessage) {
	return func(data json.RawMessage) {
		var msg widgetMessage
		if f != nil && json.Unmarshal(data, &msg) == nil {
			f(msg)
		}
	}
}

// set changes a field and tells the front ends, by "update" or, if one of them made the change, by "echo_update".
func (m *model) set(method, field string, value any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state[field] = value
	m.send(method, state{field: value})
}

func (m *model) resend() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.send("update", m.state)
}

func (m *model) send(method string, s state) {
	// It fails only if the front end has closed the widget, and then nobody is looking.
	_ = m.comm.Send(state{"method": method, "state": s, "buffer_paths": []any{}})
}

// ref is how one model names another.
func (m *model) ref() string { return "IPY_MODEL_" + m.comm.ID }

func (m *model) view() state {
	return state{"model_id": m.comm.ID, "version_major": 2, "version_minor": 0}
}
