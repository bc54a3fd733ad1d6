package kernel

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/rowmill/rowmill/kernel/internal/host"
	"github.com/rowmill/rowmill/kernel/internal/output"
	"github.com/rowmill/rowmill/kernel/internal/session"
	"github.com/rowmill/rowmill/kernel/internal/wire"
)

// shutdownGrace is how long a running cell gets to stop when the kernel is told to.
const shutdownGrace = 2 * time.Second

// server answers Jupyter. One goroutine takes shell requests and tasks in turn; control messages bypass it.
type server struct {
	*executor
	version string
	wire    *wire.Server
	log     *log.Logger
	comms   *host.Comms
	queue   *queue
	stop    context.CancelFunc
	answers chan *wire.Message

	// These belong to the goroutine that takes requests.
	count   int
	history history

	mu      sync.Mutex
	request *wire.Message // the shell request in hand, or else the last one
	running *run
	onRerun map[string][]func() // by the front end's id of a cell
}

// Serve is the kernel that a connection file describes. It returns when Jupyter shuts it down or dies, or when ctx ends.
func Serve(ctx context.Context, connectionFile, version string) error {
	connection, err := wire.ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	x, err := newExecutor(session.Options{Warm: true})
	if err != nil {
		return err
	}
	s := &server{
		executor: x, version: version, queue: newQueue(), answers: make(chan *wire.Message, 1), onRerun: map[string][]func(){},
		log: log.New(x.capture.Before[output.Stderr], "rowmill: ", 0),
	}
	s.comms = host.NewComms(s.publishComm)
	if s.wire, err = wire.Listen(connection, s.log); err != nil {
		s.report(x.close())
		return err
	}
	defer s.wire.Close()
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	host.Set(s)
	defer host.Set(nil)

	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	go watchLauncher(ctx, s.stop)
	s.wire.Start(s.arrive)
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.work(ctx)
	}()
	for ctx.Err() == nil {
		select {
		case <-interrupts:
			s.interrupt()
		case <-ctx.Done():
		}
	}
	s.interrupt()
	select {
	case <-done:
	case <-time.After(shutdownGrace):
	}
	return x.close()
}

// arrive is called for each message, in its client's goroutine.
func (s *server) arrive(channel wire.Channel, m *wire.Message) {
	switch channel {
	case wire.Shell:
		var c commContent
		if m.Header.Type == "comm_msg" && json.Unmarshal(m.Content, &c) == nil {
			if arrive := s.comms.HandlerOf(c.ID).Arrive; arrive != nil {
				arrive(c.Data)
			}
		}
		s.queue.addRequest(m)
	case wire.Control:
		s.control(m)
	case wire.Stdin:
		select {
		case s.answers <- m:
		default:
		}
	}
}

func (s *server) work(ctx context.Context) {
	for {
		request, task := s.queue.next(ctx)
		switch {
		case request != nil:
			s.handle(ctx, request)
		case task != nil:
			s.runTask(ctx, task)
		default:
			return
		}
	}
}

// control answers at once, even while a cell runs.
func (s *server) control(m *wire.Message) {
	// While a cell runs, "idle" would make front ends show the kernel as free.
	if s.currentRun() == nil {
		s.status(m, "busy")
		defer s.status(m, "idle")
	}
	switch m.Header.Type {
	case "interrupt_request":
		s.interrupt()
		s.reply(wire.Control, m, content{})
	case "shutdown_request":
		s.shutdown(wire.Control, m)
	case "kernel_info_request":
		s.reply(wire.Control, m, s.info())
	default:
		s.log.Printf("ignored a control message of type %q", m.Header.Type)
	}
}

// shutdown serves a restart too: Jupyter starts a new process.
func (s *server) shutdown(channel wire.Channel, m *wire.Message) {
	var request struct{ Restart bool }
	s.report(json.Unmarshal(m.Content, &request))
	reply := content{"restart": request.Restart}
	s.reply(channel, m, reply)
	s.publish(m, "shutdown_reply", reply)
	s.stop()
}

// content is the body of a message.
type content = map[string]any

// reply answers a request, with the status "ok" unless c has another.
func (s *server) reply(channel wire.Channel, request *wire.Message, c content) {
	if c["status"] == nil {
		c["status"] = "ok"
	}
	replyType := strings.TrimSuffix(request.Header.Type, "_request") + "_reply"
	s.report(s.wire.Reply(channel, wire.Outgoing{Type: replyType, Parent: request, Content: c}))
}

func (s *server) publish(parent *wire.Message, msgType string, c content) {
	s.report(s.wire.Publish(wire.Outgoing{Type: msgType, Parent: parent, Content: c}))
}

func (s *server) status(parent *wire.Message, state string) {
	s.publish(parent, "status", content{"execution_state": state})
}

// report logs a failure that no client is waiting to hear of.
func (s *server) report(err error) {
	if err != nil {
		s.log.Print(err)
	}
}
