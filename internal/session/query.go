package session

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

type stepKey struct{}

// StepName returns the name of the step that a driver is being called for.
func StepName(ctx context.Context) string {
	name, _ := ctx.Value(stepKey{}).(string)
	return name
}

func (s *Session) observe(ctx context.Context, step, statement string) (context.Context, func(error) error) {
	return context.WithValue(ctx, stepKey{}, step), s.config.Observe(ctx, step, statement)
}

// Exec runs a statement.
func (s *Session) Exec(ctx context.Context, step, statement string, args ...any) error {
	ctx, done := s.observe(ctx, step, statement)
	_, err := s.on.ExecContext(ctx, statement, args...)
	return done(err)
}

// Prepare prepares a statement on the session's connection. The caller closes it.
func (s *Session) Prepare(ctx context.Context, step, statement string) (*sql.Stmt, error) {
	ctx, done := s.observe(ctx, step, statement)
	stmt, err := s.on.PrepareContext(ctx, statement)
	return stmt, done(err)
}

// Query runs a query and hands its rows to read, which need not read them all.
func (s *Session) Query(ctx context.Context, step, query string, read func(*sql.Rows) error, args ...any) error {
	ctx, done := s.observe(ctx, step, query)
	rows, err := s.on.QueryContext(ctx, query, args...)
	if err != nil {
		return done(err)
	}
	defer rows.Close()
	if err = read(rows); err == nil {
		err = errors.Join(rows.Err(), rows.Close())
	}
	return done(err)
}

// Select returns a query's rows as structs with db tags, or as scalars.
func Select[T any](ctx context.Context, s *Session, step, query string, args ...any) ([]T, error) {
	var all []T
	_, scalar := any(new(T)).(sql.Scanner)
	err := s.Query(ctx, step, query, func(rows *sql.Rows) error {
		if !scalar && reflect.TypeFor[T]().Kind() == reflect.Struct {
			return sqlx.StructScan(rows, &all)
		}
		for rows.Next() {
			all = append(all, *new(T))
			if err := rows.Scan(&all[len(all)-1]); err != nil {
				return err
			}
		}
		return nil
	}, args...)
	return all, err
}

// Texts returns a query's column names, and its rows with each value as text.
func (s *Session) Texts(ctx context.Context, step, query string, args ...any) (names []string, all [][]sql.NullString, err error) {
	err = s.Query(ctx, step, query, func(rows *sql.Rows) error {
		if names, err = rows.Columns(); err != nil {
			return err
		}
		into := make([]any, len(names))
		for rows.Next() {
			row := make([]sql.NullString, len(names))
			for i := range row {
				into[i] = &row[i]
			}
			if err := rows.Scan(into...); err != nil {
				return err
			}
			all = append(all, row)
		}
		return nil
	}, args...)
	return names, all, err
}

// Count returns the number that a query gives, or 0 if the query is "".
func (s *Session) Count(ctx context.Context, step, query string) (int64, error) {
	if query == "" {
		return 0, nil
	}
	counts, err := Select[int64](ctx, s, step, query)
	if len(counts) == 0 {
		return 0, err
	}
	return counts[0], err
}

// Exists reports whether a SELECT with no LIMIT of its own has a row.
func (s *Session) Exists(ctx context.Context, step, query string) (bool, error) {
	_, rows, err := s.Texts(ctx, step, query+"\nLIMIT 1")
	return len(rows) > 0, err
}

// Run runs steps in order, and notes the work tables that they create.
func (s *Session) Run(ctx context.Context, steps ...strategy.Step) (err error) {
	when, needed := "", true
	for _, step := range steps {
		if step.When != when {
			if when, needed = step.When, true; when != "" {
				if needed, err = s.Exists(ctx, step.Name, when); err != nil {
					return err
				}
			}
		}
		if !needed {
			continue
		}
		// Noted first, because a statement can fail after it has taken effect.
		if step.Creates.Name != "" && !slices.Contains(s.work, step.Creates) {
			s.work = append(s.work, step.Creates)
		}
		s.swapped = s.swapped || step.Name == "swap" && s.SQL.Traits.DDL != dialect.DDLRollsBack
		if err := s.Exec(ctx, step.Name, step.SQL, step.Args...); err != nil {
			return err
		}
	}
	return nil
}
