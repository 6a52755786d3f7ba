package upload

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/timetext"
	"github.com/incremental/incremental/watermark"
)

const (
	day = 24 * time.Hour

	repeatedHour = "is in an hour that the session's zone repeats, and would be stored as the other one; set the connection's time_zone to '+00:00'"
)

// repeats finds the instants that an engine cannot be given, because it takes them by the
// clock of the session's zone, and that clock shows the same time for another.
type repeats struct {
	conn    *conn.Conn
	place   int
	column  dialect.Column
	changes map[time.Time]bool // by day in UTC, whether the clock changes in it or in a day next to it
}

// among returns the places of those rows that have such an instant.
func (r repeats) among(ctx context.Context, rows [][]any) (places []int, err error) {
	unknown := map[time.Time]bool{}
	for _, row := range rows {
		if t, ok := row[r.place].(time.Time); ok {
			if _, known := r.changes[t.Truncate(day)]; !known {
				unknown[t.Truncate(day)] = true
			}
		}
	}
	var ends []time.Time
	for d := range unknown {
		ends = append(ends, d.Add(-day), d.Add(2*day))
	}
	shown, err := r.read(ctx, ends, dialect.Column{})
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(ends); i += 2 {
		r.changes[ends[i].Add(day)] = shown[i+1].Sub(shown[i]) != 3*day
	}

	var doubtful []int
	var given []time.Time
	for n, row := range rows {
		if t, ok := row[r.place].(time.Time); ok && r.changes[t.Truncate(day)] {
			doubtful, given = append(doubtful, n), append(given, t.Truncate(time.Second))
		}
	}
	stored, err := r.read(ctx, given, r.column)
	for i, t := range stored {
		if !t.IsZero() && !t.Equal(given[i]) {
			places = append(places, doubtful[i])
		}
	}
	return places, err
}

// read gives instants to the engine, and returns what it shows for them in a column like as.
// That is zero for one that it does not hold.
func (r repeats) read(ctx context.Context, instants []time.Time, as dialect.Column) (shown []time.Time, err error) {
	const perStatement = 500
	q := r.conn.SQL
	for some := range slices.Chunk(instants, perStatement) {
		items := make([]string, len(some))
		for i, t := range some {
			literal, _ := q.Literal(watermark.Time(t), r.column) // NULL serves for one that has none
			items[i] = q.Text(cmp.Or(literal, "NULL"), as)
		}
		_, rows, err := r.conn.Texts(ctx, Step, "SELECT "+strings.Join(items, ", "))
		if err != nil {
			return nil, err
		}
		for _, text := range slices.Concat(rows...) {
			t, _ := timetext.Parse(text.String)
			shown = append(shown, t.Time)
		}
	}
	return shown, nil
}

// refuseRepeats makes invalid the waiting rows that have such an instant.
func (u *upload) refuseRepeats(ctx context.Context, c *chunk) error {
	for _, r := range u.repeats {
		rows := slices.Concat(c.plain.rows, c.noted)
		places, err := r.among(ctx, rows)
		if err != nil {
			return err
		}
		for _, n := range places {
			if n < len(c.plain.rows) {
				c.noted = append(c.noted, rows[n])
			}
			u.refuse(rows[n], r.place, Refused{rows[n][r.place], repeatedHour})
		}
		c.plain = batch{rows: slices.DeleteFunc(c.plain.rows, func(row []any) bool { return row[len(u.Columns)] != nil })}
	}
	return nil
}
