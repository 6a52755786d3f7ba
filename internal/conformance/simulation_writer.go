package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/simulation"
)

// runBesideWriter makes a load during which another writer stores a row in the target.
func (p *replayer) runBesideWriter(l simulation.Load, r simulation.Row) error {
	var writer sync.WaitGroup
	var writerErr error
	store, steps := p.storing(r), 0
	runner := p.newRunner(p.db, incremental.Config{OnProgress: func(incremental.Progress) {
		if steps++; steps == l.WriterAt {
			meanwhile(&writer, func() { writerErr = store() })
		}
	}})
	_, err := runner.Run(p.Context(), p.currentModel(), p.options(l)...)
	if writer.Wait(); steps < l.WriterAt {
		writerErr = store()
	}
	p.tally.Runs++
	p.tally.Shared++
	p.world.Run(l) // the counts depend on who came first
	p.world.Store(r)
	return errors.Join(err, writerErr)
}

// storing returns a function that stores a row as an application would: it updates the
// key's older revision or inserts the key, and tries again if it loses a race.
func (p *replayer) storing(r simulation.Row) func() error {
	spec, err := p.model.Strategy.Spec()
	p.check(err)
	target, columns := p.q.Table(p.table("t")), p.columns("t")
	var values, set, key []string
	for i, c := range p.source {
		if !columns.Has(c.Name) {
			continue
		}
		value := p.literal(sourceRow(r)[i], c)
		values = append(values, value)
		if is := p.q.Quote(c.Name) + " = " + value; slices.Contains(spec.Key, c.Name) {
			key = append(key, is)
		} else {
			set = append(set, is)
		}
	}
	where := dialect.And(key...)
	update := fmt.Sprintf("UPDATE %s SET %s WHERE %s AND rev < %d", target, strings.Join(set, ", "), where, r.Rev)
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", target, p.q.List("", p.source.Without(p.source.Without(columns))), strings.Join(values, ", "))
	stored := fmt.Sprintf("SELECT COUNT(*) FROM %s WHERE %s AND rev = %d", target, where, r.Rev)

	return func() (err error) {
		for range 1000 {
			_, updateErr := p.db.ExecContext(p.Context(), update)
			_, insertErr := p.db.ExecContext(p.Context(), insert)
			var n int
			if err = errors.Join(updateErr, insertErr, p.db.QueryRowContext(p.Context(), stored).Scan(&n)); n > 0 {
				return nil
			}
			time.Sleep(10 * time.Millisecond)
		}
		return errors.Join(errors.New("the other writer could not store its row"), err)
	}
}
