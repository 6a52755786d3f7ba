package typematrix

import (
	"context"
	"database/sql"
	"flag"
	"iter"
	"regexp"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementalpgx"
)

var onlyTypes = flag.String("type", "", "try only the types that match this regular expression")

func chosen(ddl string) bool { return regexp.MustCompile(*onlyTypes).MatchString(ddl) }

// hook is a way to send rows to a target.
type hook struct {
	suffix string
	config incremental.Config
}

// hooks returns the ways to load an engine.
func hooks(to engine) []hook {
	if to.name != postgres.name {
		return []hook{{}}
	}
	return []hook{
		{},
		{"+bulk", incremental.Config{Bulk: bulk}},
		{"+pgx", incremental.Config{Bulk: incrementalpgx.Bulk}},
	}
}

// bulk is the hook that the released docs give, which uses binary COPY.
var bulk = func(ctx context.Context, conn *sql.Conn, table incremental.Table, columns []string, rows iter.Seq2[[]any, error]) error {
	next, stop := iter.Pull2(rows)
	defer stop()
	source := pgx.CopyFromFunc(func() ([]any, error) {
		values, err, _ := next()
		return values, err
	})
	return conn.Raw(func(raw any) error {
		_, err := raw.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{table.Schema, table.Name}, columns, source)
		return err
	})
}

// targetKind is how a target comes by its column types.
type targetKind struct {
	name       string
	sameEngine bool                                                           // it exists only between engines of one kind
	lossless   bool                                                           // between those, nothing may be refused
	ddl        func(to engine, c columnType) string                           // if nil, the library creates the target
	adapt      func(incremental.Source, incremental.Table) incremental.Source // if set, given the source and its table
}

var (
	newTarget   = targetKind{name: "new", lossless: true}
	sameType    = targetKind{name: "same", sameEngine: true, lossless: true, ddl: func(_ engine, c columnType) string { return c.ddl }}
	targetKinds = []targetKind{
		newTarget,
		sameType,
		{name: "nearest", ddl: func(to engine, c columnType) string { return to.pick(c.nearest) }},
		{name: "typesof", sameEngine: true, lossless: true, adapt: incremental.Source.TypesOf},
	}
)

// route is a source engine, a target engine and how they are connected.
type route struct {
	source, target engine
	hook
	zeroDates bool // the target's session stores them
}

func (r route) String() string   { return r.source.name + "-" + r.target.name + r.suffix }
func (r route) sameEngine() bool { return r.source.name == r.target.name }

func routes() (all []route) {
	for _, from := range engines {
		for _, to := range engines {
			for _, h := range hooks(to) {
				all = append(all, route{source: from, target: to, hook: h})
			}
		}
	}
	pq, parsing := postgres, mysql
	pq.driver, parsing.params = "postgres", "&parseTime=true"
	all = append(all,
		route{source: pq, target: pq, hook: hook{suffix: "+pq"}},
		route{source: parsing, target: postgres, hook: hook{suffix: "+parsetime"}})
	for _, e := range []engine{mysql, mariadb} {
		permissive := e
		permissive.params = "&sql_mode=%27%27"
		e.types = slices.DeleteFunc(slices.Clone(e.types), func(c columnType) bool { return e.family(c.ddl) != wall && e.family(c.ddl) != instant })
		all = append(all, route{source: e, target: permissive, hook: hook{suffix: "+permissive"}, zeroDates: true})
	}
	return all
}

// pair is a route with both ends open.
type pair struct {
	route
	from, to database
}

func (r route) open(t *testing.T) pair {
	return pair{r, open(t, r.source, sourceEnd), open(t, r.target, targetEnd)}
}

// eachRoute runs a subtest for every route, in parallel.
func eachRoute(t *testing.T, test func(*testing.T, pair)) {
	for _, r := range routes() {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			test(t, r.open(t))
		})
	}
}

// prepare returns a load of the rows of a source table that meet a condition. Apart from
// id, the table has the named columns, of the types given.
func (p pair) prepare(kind targetKind, table, condition string, names []string, types []columnType) load {
	var declared []dialect.Column
	for i, c := range types {
		if c.ddl == "" && kind.ddl == nil && !p.sameEngine() { // a column with no type must be given one
			declared = append(declared, dialect.Column{Name: names[i], Type: p.target.pick(asText)})
		}
	}
	source := incremental.Remote(p.from.pool, p.from.dialect, incremental.Query(p.from.sql("SELECT * FROM @"+table+" WHERE "+condition)), declared...)
	if kind.adapt != nil {
		source = kind.adapt(source, incremental.Table{Schema: p.from.schema, Name: table})
	}
	if kind.ddl == nil {
		return newLoad(p.to, p.config, p.to.newName("t"), source)
	}
	columns := make([]column, len(types))
	for i, c := range types {
		columns[i] = column{names[i], kind.ddl(p.target, c)}
	}
	return newLoad(p.to, p.config, p.to.create("t", columns...), source)
}
