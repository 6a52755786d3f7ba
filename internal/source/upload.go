package source

import (
	"context"
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// uploader is the Reader of a source whose rows are put in work tables.
type uploader struct {
	access  Access
	purpose Purpose
	columns dialect.Columns

	// rows returns the rows of a request. They are read when they are iterated.
	rows func(context.Context, Request) (upload.Rows, error)

	uploads int
	whole   *Rows // an earlier read that has every row
}

func (u *uploader) Columns() dialect.Columns { return u.columns }

func (u *uploader) Read(ctx context.Context, r Request) (Rows, error) {
	rows, err := u.rows(ctx, r)
	if err != nil {
		return Rows{}, err
	}
	if u.whole != nil {
		return *u.whole, nil
	}
	u.uploads++
	table := u.access.uploadTable(u.uploads)
	read := Rows{Query: u.selectFrom(table)}
	if u.purpose == ToPlan && !r.Probe {
		return read, nil
	}
	if selectsNothing(r.Selection) {
		rows = Each[[]any](nil)
	}
	if err := u.access.upload(ctx, table, u.columns, rows); err != nil {
		return Rows{}, err
	}
	if r.Selection.All() {
		u.whole = &read
	}
	return read, nil
}

func (u *uploader) selectFrom(t dialect.Table) string {
	q := u.access.Session.Conn.SQL
	return "SELECT " + q.List("", u.columns) + " FROM " + q.Table(t)
}

func selectsNothing(s watermark.Selection) bool {
	return !s.All() && len(s.Ranges) == 0 && len(s.Partitions) == 0 && s.Nulls == nil
}

func (h Access) copies() bool { return h.Bulk != nil && h.Session.Pinned() != nil }

// uploadTable names the work table of the session's nth upload.
func (h Access) uploadTable(n int) dialect.Table {
	work := h.Session.Work()
	name := fmt.Sprint(work.Name, "_rows", n)
	if h.copies() && h.Session.Conn.SQL.Traits.Temporary {
		// A driver may remember the types of an earlier table of the name, as pgx does.
		name += "_" + h.Session.Token
	}
	return work.Named(name)
}

// upload makes a work table, and fills it.
func (h Access) upload(ctx context.Context, t dialect.Table, columns dialect.Columns, rows upload.Rows) error {
	c := h.Session.Conn
	if err := c.Run(ctx, strategy.Step{Name: upload.Step, SQL: c.SQL.CreateWork(t, columns), Creates: t}); err != nil {
		return err
	}
	if h.copies() {
		return upload.Copy(ctx, h.Session, t, columns, rows, h.Bulk)
	}
	return upload.Insert(ctx, c, t, columns, rows)
}
