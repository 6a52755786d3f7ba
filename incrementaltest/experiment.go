package incrementaltest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest/internal/tables"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/upload"
)

// database is where a helper tries models out.
type database struct {
	db     *sql.DB
	q      hostsql.SQL
	runner *incremental.Runner
}

func newDatabase(db *sql.DB, config incremental.Config) (database, error) {
	runner, err := incremental.New(db, config)
	return database{db, hostsql.For(config.Dialect), runner}, err
}

// each does some work on those of the tables that exist.
func (d database) each(ctx context.Context, names []incremental.Table, work func(*commit.Session, incremental.Table) error) error {
	for _, table := range names {
		if table.Name == "" {
			continue
		}
		if err := tables.InSession(ctx, d.db, d.q, table, func(s *commit.Session, found dialect.Target) error {
			if len(found.Columns) == 0 {
				return nil
			}
			return work(s, found.Table)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (d database) requireEmpty(ctx context.Context, names ...incremental.Table) error {
	return d.each(ctx, names, func(s *commit.Session, table incremental.Table) error {
		occupied, err := s.Conn.Exists(ctx, "inspect", "SELECT 1 FROM "+d.q.Table(table))
		if occupied {
			return fmt.Errorf("%v has rows, which would be lost; use an empty table", table)
		}
		return err
	})
}

func (d database) empty(ctx context.Context, names ...incremental.Table) error {
	return d.each(ctx, names, func(s *commit.Session, table incremental.Table) error {
		return s.Conn.Exec(ctx, "clear", d.q.Delete(table, nil))
	})
}

// read returns a table's rows as text, without some columns.
func (d database) read(ctx context.Context, table incremental.Table, ignore []string) (all []string, err error) {
	err = tables.InSession(ctx, d.db, d.q, table, func(s *commit.Session, found dialect.Target) error {
		ignored, err := found.Columns.Pick(ignore...)
		if err != nil {
			return fmt.Errorf("Sample.Ignore: %w", err)
		}
		columns := found.Columns.Without(ignored)
		if len(columns) == 0 {
			return errors.New("Sample.Ignore: no column is left to compare")
		}
		rows, err := s.Conn.Values(ctx, "read", "SELECT "+d.q.List("", columns)+" FROM "+d.q.Table(found.Table))
		for _, values := range rows {
			all = append(all, rowText(columns.Names(), values))
		}
		return err
	})
	return all, err
}

// finding is how an order breaks a model.
type finding struct{ what, detail string }

func failure(err error) *finding { return &finding{"fails to load", err.Error()} }

// smallest shrinks an order for as long as trying it finds the same kind of fault.
func smallest(o order, found *finding, try func(order) *finding) (order, *finding) {
	o = o.shrink(func(smaller order) bool {
		again := try(smaller)
		same := again != nil && again.what == found.what
		if same {
			found = again
		}
		return same
	})
	return o, found
}

// rowText spells a row so that different values have different texts.
func rowText(names []string, values []any) string {
	parts := make([]string, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case nil:
			value = "NULL"
		case string, []byte:
			value = dialect.SQL{}.String(fmt.Sprintf("%s", v))
		case time.Time:
			value = v.UTC().Format(time.RFC3339Nano)
		}
		parts[i] = fmt.Sprintf("%s=%v", names[i], value)
	}
	return strings.Join(parts, " ")
}

func fieldNames[T any](shape upload.Shape[T]) (names []string) {
	for _, field := range shape.Fields {
		names = append(names, field.Name)
	}
	return names
}
