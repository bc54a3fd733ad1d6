package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/connectors/database/sqlgen"
)

// maxIdle is how many connections are kept for later.
const maxIdle = 2

// pool makes several connections behave as one session. Each runs the settings that any other was given.
// Once one has a temporary table or an open transaction, it is pinned, and all work takes turns on it.
type pool struct {
	dial               func(context.Context) (route.Conn, error)
	embedded, borrowed bool
	// writing is held while a statement or a load of the user's changes an embedded database.
	writing chan struct{}

	mu       sync.Mutex
	idle     []*session
	settings []string
	pinned   *session
	// epoch counts the calls of outdate.
	epoch int
	// single pins whichever session there is; private and transaction are the other reasons to pin one.
	single, private, transaction bool
	closed                       bool
}

// session is a connection of a pool.
type session struct {
	route.Conn
	// applied is how many of the pool's settings it has run.
	applied int
	// epoch is the pool's, when the session was last known to see every table as it is.
	epoch int
	// busy is held by its user.
	busy chan struct{}
}

func newPool(dial func(context.Context) (route.Conn, error), first route.Conn, single bool, settings []string) *pool {
	server := first.Server()
	p := &pool{
		dial: dial, embedded: server.Embedded, borrowed: server.Borrowed, writing: make(chan struct{}, 1),
		settings: settings, single: single || server.Embedded || server.Scarce,
	}
	if s := (&session{Conn: first, busy: make(chan struct{}, 1)}); p.single {
		p.pinned = s
	} else {
		p.idle = []*session{s}
	}
	return p
}

func take(ctx context.Context, lock chan struct{}) error {
	select {
	case lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// acquire returns a session that is up to date with the settings. The caller releases it.
func (p *pool) acquire(ctx context.Context) (*session, error) {
	s, err := p.claim(ctx)
	if err != nil {
		return nil, err
	}
	for {
		p.mu.Lock()
		missing := p.settings[s.applied:]
		p.mu.Unlock()
		if len(missing) == 0 {
			return s, nil
		}
		if _, err := s.Exec(ctx, missing[0]); err != nil {
			p.release(s, err)
			return nil, fmt.Errorf("setting up the session: %w", err)
		}
		p.mu.Lock()
		s.applied++
		p.mu.Unlock()
	}
}

func (p *pool) claim(ctx context.Context) (*session, error) {
	for {
		p.mu.Lock()
		s, closed := p.pinned, p.closed
		if last := len(p.idle) - 1; s == nil && last >= 0 {
			s, p.idle = p.idle[last], p.idle[:last]
			p.mu.Unlock()
			s.busy <- struct{}{}
			return s, nil
		}
		p.mu.Unlock()
		switch {
		case closed:
			return nil, errors.New("the database is closed")
		case s == nil:
			return p.connect(ctx)
		case p.embedded:
			return s, nil
		}
		if err := take(ctx, s.busy); err != nil {
			return nil, err
		}
		p.mu.Lock()
		still := p.pinned == s
		p.mu.Unlock()
		if still {
			return s, nil
		}
		<-s.busy
	}
}

func (p *pool) connect(ctx context.Context) (*session, error) {
	conn, err := p.dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	s := &session{Conn: conn, busy: make(chan struct{}, 1)}
	s.busy <- struct{}{}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.epoch = p.epoch; p.single && p.pinned == nil {
		p.pinned = s
	}
	return s, nil
}

// release takes a session back, given the outcome of its use.
func (p *pool) release(s *session, err error) {
	if p.embedded {
		return
	}
	p.mu.Lock()
	var ended []*session
	switch lost := errors.Is(err, route.ErrLost); {
	case lost || p.closed: // whatever ended this connection has probably ended the idle ones too
		ended, p.idle = append(p.idle, s), nil
		if p.pinned == s {
			p.pinned, p.private, p.transaction = nil, false, false
		}
	case p.pinned == s && (p.single && !p.borrowed || p.private || p.transaction):
	case p.borrowed || len(p.idle) >= maxIdle || s.epoch != p.epoch:
		if ended = []*session{s}; p.pinned == s {
			p.pinned = nil
		}
	default:
		if p.idle = append(p.idle, s); p.pinned == s {
			p.pinned = nil
		}
	}
	p.mu.Unlock()
	<-s.busy
	for _, s := range ended {
		s.Close()
	}
}

// outdate ends every session but one: the idle ones now, and the others when they are released.
func (p *pool) outdate(except *session) {
	p.mu.Lock()
	ended := p.idle
	p.epoch++
	p.idle, except.epoch = nil, p.epoch
	p.mu.Unlock()
	for _, s := range ended {
		s.Close()
	}
}

// use lends a session to work.
func (p *pool) use(ctx context.Context, work func(*session) error) error {
	s, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	err = work(s)
	p.release(s, err)
	return err
}

// lockWrites keeps other writers off an embedded database, where they would land in the caller's transaction.
func (p *pool) lockWrites(ctx context.Context) (unlock func(), err error) {
	if !p.embedded {
		return func() {}, nil
	}
	return func() { <-p.writing }, take(ctx, p.writing)
}

// ran notes what a statement of the user's has done to its session.
func (p *pool) ran(s *session, command sqlgen.Command) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if command.Sets && !p.transaction && s.applied == len(p.settings) {
		p.settings, s.applied = append(slices.Clip(p.settings), command.Text), s.applied+1
	} else if command.Sets { // a rollback may undo it, so it cannot be repeated elsewhere
		p.private = true
	}
	p.private = p.private || command.Private
	p.transaction = command.Begins || p.transaction && !command.Ends
	if p.pinned == nil && (p.private || p.transaction) {
		p.pinned = s
	}
}

// state says whether all work shares one session, and whether the user has a transaction open on it.
func (p *pool) state() (shared, transaction bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pinned != nil || p.single, p.transaction
}

func (p *pool) close() {
	p.mu.Lock()
	ended := p.idle
	if s := p.pinned; s != nil {
		select {
		case s.busy <- struct{}{}:
			ended, p.pinned = append(ended, s), nil
			defer func() { <-s.busy }()
		default: // its user will end it
		}
	}
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	for _, s := range ended {
		s.Close()
	}
}

// texts runs a small query of our own, and returns its rows as text. Null is the empty string.
func (s *session) texts(ctx context.Context, sql string) ([][]string, error) {
	rows, err := s.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	return route.Texts(ctx, rows)
}

// shape returns the columns of a table or a subquery, without reading a row.
func (s *session) shape(ctx context.Context, from string) ([]route.Column, error) {
	rows, err := s.Query(ctx, "select * from "+from+" t where 1 = 0")
	if err != nil {
		return nil, err
	}
	columns := rows.Columns()
	return columns, rows.Close()
}
