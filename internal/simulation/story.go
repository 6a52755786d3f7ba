// Package simulation makes random stories of changes and loads, and works out in
// memory what each load should do. It is written from the documented rules and
// shares no logic with the library, so that the two can be compared.
package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/incremental/incremental/internal/interrupt"
)

// Event is one step of a story: a [Change], a [Load] or an [Incident]. Any events
// in any order make a valid story, which is what lets one shrink.
type Event interface{ fmt.Stringer }

// Change writes a revision of a key. If the source has that revision already, it
// is delivered again as it was.
type Change struct {
	ID, Rev, N int // an ID of 0 is NULL
	Age        int // days before today that the row is dated
	Lag        int // how far below the latest arrival its own is numbered
	Deleted    bool
}

func (c Change) String() string {
	type fields Change
	return fmt.Sprintf("change %+v", fields(c))
}

// Incident is something that happens between loads.
type Incident string

// The incidents.
const (
	NextDay      Incident = "a day passes"
	ToggleColumn Incident = "the source gains or loses a column"
	DropTarget   Incident = "the target is dropped"
)

func (i Incident) String() string { return string(i) }

// Window is a half-open range of arrivals, revisions or days.
type Window struct{ From, To int }

func (w *Window) String() string { return fmt.Sprintf("[%d, %d)", w.From, w.To) }

func (w *Window) has(n int) bool { return w.From <= n && n < w.To }

// Load runs the model. At most one of Rivals, CancelAt, Fault and WriterAt is set.
type Load struct {
	Refresh bool
	Window  *Window

	Rivals   int // further runs that start at the same moment
	CancelAt int // the step, from 1, at which the context ends
	Fault    interrupt.Fault

	// At the step WriterAt, from 1, another program stores a change straight in the
	// target. The source has that change after the load, if not before.
	WriterAt int
	Written  Change
}

func (l Load) String() string {
	words := []string{"load"}
	add := func(show bool, format string, args ...any) {
		if show {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	add(l.Refresh, "as a full refresh")
	add(l.Window != nil, "in the window %v", l.Window)
	add(l.Rivals > 0, "with %d more at once", l.Rivals)
	add(l.CancelAt > 0, "cancelled at step %d", l.CancelAt)
	add(l.Fault.At > 0, "with %v", l.Fault)
	add(l.WriterAt > 0, "while at step %d another writer stores the %v", l.WriterAt, l.Written)
	return strings.Join(words, " ")
}

// Story returns the events of a seed, with the given number of loads.
func Story(seed uint64, rules Rules, loads int) []Event {
	t := teller{Rand: rand.New(rand.NewPCG(seed, 0)), rules: rules}
	t.keys = 2 + t.IntN(7)
	var story []Event
	for i := range loads {
		for range t.IntN(5) + 3*(1-min(i, 1)) {
			story = append(story, t.change())
		}
		if t.oneIn(4) {
			t.today++
			story = append(story, NextDay)
		}
		if t.oneIn(8) {
			story = append(story, ToggleColumn)
		}
		if t.oneIn(40) {
			story = append(story, DropTarget)
		}
		story = append(story, t.load())
	}
	return story
}

type teller struct {
	*rand.Rand
	rules       Rules
	keys, today int
	changes     []Change
}

func (t *teller) oneIn(n int) bool { return t.IntN(n) == 0 }

func (t *teller) change() Change {
	// Few values of N, so that a new revision often changes nothing else.
	c := Change{ID: 1 + t.IntN(t.keys), Rev: len(t.changes) + 1, N: t.IntN(3), Deleted: t.oneIn(4)}
	switch {
	case t.oneIn(5) && len(t.changes) > 0:
		c = t.changes[t.IntN(len(t.changes))]
	case t.oneIn(3):
		c.Rev, c.Age = 1+t.IntN(c.Rev), t.IntN(4)
	case t.oneIn(10) && t.rules.NullKeys:
		c.ID = 0
	}
	if c.Lag = 0; t.oneIn(4) {
		c.Lag = t.IntN(2 * (Lookback + 1))
	}
	t.changes = append(t.changes, c)
	return c
}

func (t *teller) load() (l Load) {
	span, statements := len(t.changes)+1, 36
	if t.rules.Selector.Daily() {
		span, statements = t.today+1, 70
	}
	switch {
	case t.oneIn(15):
		l.Refresh = true
	case t.oneIn(5) && t.rules.Selector != Everything:
		from := t.IntN(span) * t.IntN(2)
		l.Window = &Window{from, from + 1 + t.IntN(span-from)}
	}
	switch t.IntN(10) {
	case 0:
		l.Rivals = 1 + t.IntN(2)
	case 1:
		l.CancelAt = 1 + t.IntN(statements)
	case 2, 3, 4:
		l.Fault = interrupt.Fault{At: 1 + t.IntN(statements), After: t.oneIn(2), Crash: t.oneIn(2)}
	case 5, 6, 7, 8:
		if t.rules.OtherWriter {
			l.WriterAt, l.Written = 1+t.IntN(statements/2), t.contested()
		}
	}
	return l
}

// contested returns the latest change, or else one that is newer still.
func (t *teller) contested() Change {
	c := t.changes[len(t.changes)-1]
	if c.Deleted || t.oneIn(2) {
		c = Change{ID: c.ID, Rev: len(t.changes) + 1, N: t.IntN(3)}
		t.changes = append(t.changes, c)
	}
	return c
}

// Shrink returns a story that still fails, with fewer events and plainer loads.
func Shrink(story []Event, fails func([]Event) bool) []Event {
	for size := len(story) / 2; size > 0; size /= 2 {
		for i := len(story) - size; i >= 0; i -= size {
			if shorter := slices.Concat(story[:i], story[i+size:]); fails(shorter) {
				story = shorter
			}
		}
	}
	for i, event := range story {
		l, _ := event.(Load)
		if calm := (Load{Refresh: l.Refresh, Window: l.Window}); l != calm {
			if plainer := slices.Replace(slices.Clone(story), i, i+1, Event(calm)); fails(plainer) {
				story = plainer
			}
		}
	}
	return story
}
