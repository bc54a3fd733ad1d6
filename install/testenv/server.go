package testenv

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// serverPatience is how long a server has to start or stop, on a machine that may be very busy.
const serverPatience = 3 * time.Minute

// Server is a database server of a test's own, on loopback. It is stopped, and its files removed, when the test ends.
type Server struct {
	Port int
	// User owns Database, and logs in with Password.
	User, Password, Database string

	t   T
	dir string
	// command starts the server, which then logs ready. It shuts down at once on the signal quit.
	command []string
	ready   string
	quit    os.Signal
	// private says that the server's program is in the user's cache, which only that user may read.
	private bool

	process *os.Process
	exited  chan struct{}
}

func newServer(t T) *Server {
	t.Helper()
	// Not t.TempDir, whose parent is closed to the user that a server runs as under root.
	dir, err := os.MkdirTemp("", "rowmill-db-")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{User: "mill", Password: "w4ter-Wheel", Database: "mill", t: t, dir: dir}
	t.Cleanup(func() {
		s.Stop()
		os.RemoveAll(dir)
	})
	if err := giveToServer(dir); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	s.Port = listener.Addr().(*net.TCPAddr).Port
	return s
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) write(name, text string) string {
	s.t.Helper()
	err := os.WriteFile(s.path(name), []byte(text), 0o600)
	if err == nil {
		err = giveToServer(s.path(name))
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return s.path(name)
}

func (s *Server) child(command ...string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.SysProcAttr = s.dir, serverAttributes(s.private)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + s.dir}
	return cmd
}

func (s *Server) run(command ...string) {
	s.t.Helper()
	if output, err := s.child(command...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", command[0], err, output)
	}
}

// Start starts the server again after Stop, on the same port and with the same data.
func (s *Server) Start() {
	s.t.Helper()
	log, err := os.Create(s.path("log"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()
	cmd, started, exited := s.child(s.command...), make(chan error), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	go func() {
		runtime.LockOSThread() // the server is told to end with the thread that started it
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait()
		}
		close(exited)
	}()
	if err := <-started; err != nil {
		s.t.Fatal(err)
	}
	s.process, s.exited = cmd.Process, exited
	for deadline := time.After(serverPatience); ; {
		said, _ := os.ReadFile(log.Name())
		if bytes.Contains(said, []byte(s.ready)) {
			return
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		said, _ = os.ReadFile(log.Name())
		s.t.Fatalf("%s did not start:\n%s", s.command[0], said)
	}
}

// Stop ends the server without warning to its clients, as a crash would.
func (s *Server) Stop() {
	if s.process == nil {
		return
	}
	_ = s.process.Signal(s.quit)
	select {
	case <-s.exited:
	case <-time.After(serverPatience):
		_ = s.process.Kill()
		<-s.exited
	}
	s.process = nil
}
