package constraint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/effect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/verify"
	"github.com/incremental/incremental/internal/workcol"
	"github.com/incremental/incremental/strategy"
)

// manyWaves is the number of waves from which finding each one's rows by an index
// beats reading all the rows that change.
const manyWaves = 50

// Write returns the steps that write the differences to the target, in an order.
func (x *Differences) Write(o Order) []strategy.Step {
	last := 0
	waiting, inWave := map[action][]row{}, map[int]map[action][]row{}
	for r, wave := range o.waves {
		if inWave[wave] == nil {
			inWave[wave] = map[action][]row{}
		}
		last, waiting[r.action], inWave[wave][r.action] = max(last, wave), append(waiting[r.action], r), append(inWave[wave][r.action], r)
	}
	var steps []strategy.Step
	if last >= manyWaves && x.q.Traits.DDL == dialect.DDLRollsBack {
		for _, t := range []dialect.Table{x.table("old_rows"), x.table("new_rows")} {
			byNumber := dialect.Index{Name: t.Name + "_number", Columns: dialect.Columns{{Name: colNumber.String()}}}
			steps = append(steps, strategy.Steps("write", x.q.CreateIndexes(t, []dialect.Index{byNumber})...)...)
		}
	}

	withheld, released := x.withheld()
	assign := func(columns dialect.Columns) []dialect.Assignment {
		set := x.q.Assign(columns)
		for _, r := range released {
			if i := slices.Index(columns.Names(), r.Column.Name); i >= 0 && len(o.detached) > 0 {
				set[i].Value = sqlb.If(among(o.detached), r.Value, set[i].Value)
			}
		}
		return set
	}
	set, values := assign(x.updatable().Without(o.steady)), assign(x.written)
	if len(o.detached) > 0 {
		steps = append(steps, x.merge(dialect.Merge{From: x.oldRows(), Update: among(o.detached), Set: released}, nil)...)
	}
	for wave := range last + 1 {
		for _, a := range []action{deleting, updating, inserting} {
			switch rows := inWave[wave][a]; {
			case wave == 0 && len(waiting[a]) == 0:
				steps = append(steps, x.merge(x.act(a, "", set, values), nil)...)
			case wave == 0:
				steps = append(steps, x.merge(x.act(a, sqlb.Not(among(waiting[a])), set, values), nil)...)
			case len(rows) > 0:
				m := x.act(a, among(rows), set, values)
				steps = append(steps, x.merge(m, map[string]int64{cmp.Or(m.Delete, m.Update, m.Insert): int64(len(rows))})...)
			}
		}
	}
	if len(o.detached) > 0 {
		// By key, since a row that was inserted has no address yet.
		steps = append(steps, x.merge(dialect.Merge{From: x.newRows(), On: x.onKey(), Update: among(o.detached), Set: x.q.Assign(withheld)}, nil)...)
	}
	return steps
}

// among returns the condition that s is one of some rows.
func among(rows []row) string {
	numbers := make([]int64, len(rows))
	for i, r := range rows {
		numbers[i] = r.n
	}
	slices.Sort(numbers)
	return colNumber.Ref() + " IN (" + strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ") + ")"
}

// withheld returns the columns by which a row refers to others, and the values with
// which it refers to none: NULL if that is allowed, and else the row itself.
func (x *Differences) withheld() (columns dialect.Columns, released []dialect.Assignment) {
	for _, k := range x.self {
		for _, part := range k.Parts {
			if x.key.Has(part.From.Name) || part.From == part.To || columns.Has(part.From.Name) {
				continue
			}
			value := "NULL"
			if !part.Nullable {
				value = x.q.Ref("s", part.To)
			}
			columns, released = append(columns, part.From), append(released, dialect.Assignment{Column: part.From, Value: value})
		}
	}
	return columns, released
}

// act returns the change of one action, on the rows that meet a condition.
func (x *Differences) act(a action, rows string, set, values []dialect.Assignment) dialect.Merge {
	switch a {
	case deleting:
		return dialect.Merge{From: x.oldRows(), Delete: dialect.And(colNumber.Ref()+" < 0", rows)}
	case updating:
		return dialect.Merge{From: x.newRows(), Update: dialect.And(workcol.Found.Is(1), rows), Set: set}
	default:
		return dialect.Merge{From: x.newRows(), Insert: dialect.And(workcol.Found.Is(0), rows), Values: values}
	}
}

// merge returns the steps of a change to the target by a work table. Unless the change
// has a join, it is by address if there is one. The tally is as in [effect.Merge].
func (x *Differences) merge(m dialect.Merge, tally map[string]int64) []strategy.Step {
	m.Into = x.load.Target
	switch address := m.Into.Address; {
	case m.On != nil:
	case address != "":
		m.On = func(alias string) string { return alias + "." + address + " = " + workcol.Address.Ref() }
	default:
		m.On = x.onKey()
	}
	return verify.Steps("write", effect.Merge{Merge: m, ByKey: x.onKey(), Tally: tally}.Statements(x.q.SQL))
}

func (x *Differences) onKey() dialect.Filter {
	return x.load.Scope.And(func(alias string) string { return x.q.Match(alias, "s", x.key, x.nullSafe) })
}

// Explain adds the cause and the way out to the error of writes that swap unique values.
func (o Order) Explain(err error) error {
	if err == nil || o.cycle == "" || conn.Contended(err) || fault.Is(err, fault.ErrOvertaken, fault.ErrData) {
		return err
	}
	return fault.New(fault.ErrData, "rows swap their values of the unique constraint %s, so none can be written first; "+
		"make it DEFERRABLE, or give one of them a free value in an earlier run: %w", o.cycle, err)
}
