package session

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
)

// LeaseTable is the name of the table of leases, in the target's schema.
const LeaseTable = "_incremental_leases"

// lease stands in for a lock on an engine that has none. A run inserts its own
// claim and then reads all of them. Of two runs that do so at once, at least
// one sees the other and withdraws, so the engine need enforce no key.
type lease struct {
	s      *Session // on the pool, since the run's own connection may be busy
	table  string
	target string // a condition for the target's claims

	expires atomic.Int64 // in Unix milliseconds
	writing sync.Mutex   // the run's own updates would conflict
	stop    func()
}

type claim struct {
	Owner   string `db:"owner"`
	Expires int64  `db:"expires"`
	Intent  string `db:"intent"`
}

// Key returns the name under which the state of a table is kept in its schema.
func Key(q hostsql.SQL, t dialect.Table) string {
	if q.Traits.Fold == dialect.FoldIgnore {
		return strings.ToLower(t.Name)
	}
	return q.Fold(t).Name
}

func (s *Session) takeLease(ctx context.Context) error {
	q, table := s.SQL, s.Target.Named(LeaseTable)
	text := q.Column("", dialect.Type{Class: dialect.Text})
	columns := dialect.Columns{text.Named("target"), text.Named("owner"), q.Column("expires", dialect.Type{Class: dialect.Integer}), text.Named("intent")}
	create := q.Create(dialect.Create{Table: table, Columns: columns, IfNotExists: true})[0]
	if s.Exec(ctx, "lock", create) != nil { // two first runs can race here
		if err := s.retry(ctx, "lock", create); err != nil {
			return err
		}
	}

	pool := *s
	key := q.String(Key(q, s.Target))
	l := &lease{s: &pool, table: q.Table(table), target: q.Quote("target") + " = " + key, stop: func() {}}
	s.lease = l
	var rivals []claim
	for attempt := 0; ; attempt++ {
		l.expires.Store(l.deadline())
		insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s, %s, %d, '')", l.table, q.List("", columns), key, q.String(s.Token), l.expires.Load())
		err := l.s.retry(ctx, "lock", insert)
		if err == nil {
			rivals, err = l.rivals(ctx, columns[1:])
		}
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(rivals, l.live) && l.check() == nil {
			break
		}
		err = l.remove(ctx, s.Token)
		for wait := attempt; err == nil && (wait == attempt || slices.ContainsFunc(rivals, l.live)); wait++ {
			if err = Pause(ctx, wait+3); err == nil {
				rivals, err = l.rivals(ctx, columns[1:])
			}
		}
		if err != nil && ctx.Err() != nil {
			return fault.New(fault.ErrBusy, "another run holds the target: %w", err)
		} else if err != nil {
			return err
		}
	}
	l.keepAlive(ctx)
	for _, rival := range rivals {
		if err := s.takeOver(ctx, rival); err != nil {
			return fmt.Errorf("finishing an interrupted run: %w; if that can never succeed, delete the row of %s whose owner is %s, and run a FullRefresh",
				err, LeaseTable, rival.Owner)
		}
	}
	return nil
}

func (l *lease) now() int64      { return l.s.config.Clock().UnixMilli() }
func (l *lease) deadline() int64 { return l.now() + l.s.config.Lease.Milliseconds() }

func (l *lease) live(c claim) bool { return c.Expires > l.now() }

func (l *lease) owned(owner string) string {
	return l.target + " AND " + l.s.SQL.Quote("owner") + " = " + l.s.SQL.String(owner)
}

func (l *lease) rivals(ctx context.Context, columns dialect.Columns) ([]claim, error) {
	claims, err := Select[claim](ctx, l.s, "lock", fmt.Sprintf("SELECT %s FROM %s WHERE %s", l.s.SQL.List("", columns), l.table, l.target))
	return slices.DeleteFunc(claims, func(c claim) bool { return c.Owner == l.s.Token }), err
}

func (l *lease) set(ctx context.Context, column, value string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.s.retry(ctx, "lock", fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", l.table, l.s.SQL.Quote(column), value, l.owned(l.s.Token)))
}

func (l *lease) remove(ctx context.Context, owner string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.s.retry(ctx, "lock", "DELETE FROM "+l.table+" WHERE "+l.owned(owner))
}

// record stores the run's intent, or clears it if in is nil.
func (l *lease) record(ctx context.Context, in *intent) (err error) {
	var text []byte
	if in != nil {
		if text, err = json.Marshal(in); err != nil {
			return err
		}
	}
	return l.set(ctx, "intent", l.s.SQL.String(string(text)))
}

// check fails once the lease has run out. A nil lease never does.
func (l *lease) check() error {
	if l != nil && l.now() >= l.expires.Load() {
		return fault.New(fault.ErrConflict, "the lease on the target ran out; raise Config.Lease, or give the pool a second connection to renew it")
	}
	return nil
}

// keepAlive renews the lease until stop is called. A renewal counts only if it
// lands in time, because after that a rival may have taken over.
func (l *lease) keepAlive(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	l.stop = func() { cancel(); renewing.Wait() }
	renewing.Go(func() {
		ticker := time.NewTicker(max(l.s.config.Lease/3, time.Millisecond))
		defer ticker.Stop()
		for l.check() == nil {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			next := l.deadline()
			if next > l.expires.Load() && l.set(ctx, "expires", fmt.Sprint(next)) == nil && l.check() == nil {
				l.expires.Store(next)
			}
		}
	})
}

// release gives the lease up. If the run left something behind, its claim stays,
// expired, so that the next run takes it over at once.
func (l *lease) release(ctx context.Context, clean bool) error {
	l.stop()
	if clean && l.remove(ctx, l.s.Token) == nil {
		return nil
	}
	return l.set(ctx, "expires", "0")
}

// takeOver finishes what an expired claim intended, and drops its work tables.
func (s *Session) takeOver(ctx context.Context, c claim) error {
	if err := s.replay(ctx, c); err != nil {
		return err
	}
	if work := Work(s.SQL, s.Target, c.Owner); !s.SQL.Traits.Temporary {
		names, err := Select[string](ctx, s, "lock", s.SQL.Tables(work))
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := s.Exec(ctx, "clean up", s.SQL.DropWork(work.Named(name))); err != nil {
				return err
			}
		}
	}
	return s.lease.remove(ctx, c.Owner)
}

// replay runs what is left of a claim's intent, unless its target is gone. It
// never gives one up, because any of its writes may have been made.
func (s *Session) replay(ctx context.Context, c claim) error {
	if c.Intent == "" {
		return nil
	}
	var in intent
	if err := json.Unmarshal([]byte(c.Intent), &in); err != nil {
		return fault.New(fault.ErrFormat, "its intent cannot be read: %w", err)
	}
	if _, columns, err := s.Texts(ctx, "lock", s.SQL.Columns(s.Target, false)); err != nil || len(columns) == 0 {
		return err
	}
	won, err := s.Exists(ctx, "lock", in.Won)
	if err != nil {
		return err
	}
	if won {
		in.Steps = nil
	}
	_, err = s.fulfil(ctx, append(in.Steps, in.Record...))
	return err
}
