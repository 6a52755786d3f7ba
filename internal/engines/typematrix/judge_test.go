package typematrix

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
)

// load is a target table, its quarantine, and a runner that fills them.
type load struct {
	to     database
	config incremental.Config
	model  incremental.Model
}

// newLoad merges a source by id into a table, which need not exist.
func newLoad(to database, config incremental.Config, table string, source incremental.Source) load {
	config.Dialect = to.dialect
	return load{to, config, incremental.Model{
		Target:     incremental.Table{Schema: to.schema, Name: table},
		Quarantine: incremental.Table{Name: table + "_refused"},
		Source:     source,
		Strategy:   strategy.Merge{Key: []string{"id"}},
	}}
}

func (l load) run() error {
	runner, err := incremental.New(l.to.pool, l.config)
	if err == nil {
		_, err = runner.Run(l.to.t.Context(), l.model)
	}
	return err
}

// outcome is what a load left behind.
type outcome struct {
	arrived, refused map[int][]row     // by id
	types            map[string]string // of the target's columns
}

func (l load) outcome() outcome {
	return outcome{l.to.read(l.model.Target.Name), l.to.read(l.model.Quarantine.Name), l.to.columnTypes(l.model.Target.Name)}
}

// cell is one value on its way to a column.
type cell struct {
	id       int
	column   string
	want     string // for messages
	accepts  func(got reading) bool
	required bool // it may not be refused
}

// fault says what is wrong with a cell, or returns "" if it arrived equal or was properly refused.
func (o outcome) fault(c cell) string {
	arrived, refused := o.arrived[c.id], o.refused[c.id]
	switch {
	case len(arrived)+len(refused) == 0:
		return fmt.Sprintf("want %s, but the row is lost", c.want)
	case len(arrived) > 1, len(arrived) == 1 && len(refused) > 0:
		return fmt.Sprintf("want one row, got %d in the target and %d in quarantine", len(arrived), len(refused))
	case len(arrived) == 1:
		if got := arrived[0][c.column]; !c.accepts(got) {
			return fmt.Sprintf("want %s, got %v", c.want, got)
		}
		return ""
	}
	reason := refused[0]["_incremental_reason"].text
	switch kept := refused[0][c.column]; {
	case c.required:
		return fmt.Sprintf("want %s, but it was refused: %s", c.want, oneLine(reason))
	case !strings.Contains(reason, `"`+c.column+`"`):
		return fmt.Sprintf("refused without naming %q: %s", c.column, oneLine(reason))
	case kept.family != null:
		return fmt.Sprintf("refused, but the quarantine has %v and not NULL: %s", kept, oneLine(reason))
	}
	return ""
}

// strays returns the ids in the target that no cell has.
func (o outcome) strays(cells []cell) (ids []int) {
	for id := range o.arrived {
		if !slices.ContainsFunc(cells, func(c cell) bool { return c.id == id }) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func oneLine(message any) string {
	return fmt.Sprintf("%.240s", strings.Join(strings.Fields(fmt.Sprint(message)), " "))
}

// cell returns what is expected of a source value. Its literal is c.values[index], or NULL if index is -1.
func (p pair) cell(kind targetKind, c columnType, index, id int, column string, want reading) cell {
	_, isDay := parseTime(want)
	zeroDate := p.from.driver == mysql.driver && (want.family == wall || want.family == instant) && !isDay
	lossless := p.sameEngine() && kind.lossless && (!zeroDate || p.zeroDates)
	required := (index <= 0 || lossless) && (index < 0 || !notJSONB(kind, c, want))
	return cell{id, column, want.String(), func(got reading) bool { return p.accepts(kind, c, want, got) }, required}
}

// notJSONB reports whether a value is json that the jsonb of a new target cannot hold.
func notJSONB(kind targetKind, c columnType, want reading) bool {
	return kind.name == newTarget.name && c.ddl == "json" && strings.Contains(want.text, `\u0000`)
}

// accepts reports whether got, in the target, is the value that the source read as want.
func (p pair) accepts(kind targetKind, c columnType, want, got reading) bool {
	retyped := want.tag != "" && got.tag != "" && want.tag != got.tag
	switch {
	case retyped && p.sameEngine() && kind.lossless && p.from.family(c.ddl) != document:
		return false
	case equal(want, got):
		return true
	case negativeZero(want) && equal(reading{family: exact, text: "0"}, got):
		return !negativeZero(p.to.stores(p.to.pick(asDouble), "'-0.0'"))
	case got.family == document && p.target.name == mysql.name: // which keeps a number as a float
		return equal(p.to.stores(got.ddl, quoted(want.text)[0]), got)
	case want.family == text || want.family == null:
		return false
	case got.family == text || got.family == padded:
		return p.from.casts(got.text, c.ddl, want)
	case got.family == other: // such as an interval, which one engine may spell as the other cannot read
		return p.from.casts(got.text, c.ddl, want) || want.family == other && p.to.casts(want.text, got.ddl, got)
	}
	return false
}

// casts reports whether the engine's cast of a text to a type gives a value.
func (db database) casts(text, ddl string, want reading) bool {
	if db.cast == "" {
		return false
	}
	rows, err := db.tryQuery(fmt.Sprintf("SELECT %s FROM (SELECT "+db.cast+" AS v) AS s", db.readSQL("v", ddl), ddl), text)
	return err == nil && equal(want, db.reading(ddl, rows[0][0], rows[0][1].String))
}

func TestRemoteJudgeChecksRefusals(t *testing.T) {
	seven, none := reading{family: exact, text: "7"}, reading{family: null}
	refusal := func(v reading, reason string) []row {
		return []row{{"v": v, "_incremental_reason": {family: text, text: reason}}}
	}
	proper := refusal(none, `column "v" cannot hold it`)
	for name, c := range map[string]struct {
		arrived, refused []row
		required, passes bool
	}{
		"arrived":             {arrived: []row{{"v": seven}}, required: true, passes: true},
		"refused":             {refused: proper, passes: true},
		"required":            {refused: proper, required: true},
		"lost":                {},
		"became NULL":         {arrived: []row{{"v": none}}},
		"doubled":             {arrived: []row{{"v": seven}, {"v": seven}}},
		"arrived and refused": {arrived: []row{{"v": seven}}, refused: proper},
		"column not named":    {refused: refusal(none, "invalid value")},
		"value kept":          {refused: refusal(seven, `column "v" cannot hold it`)},
	} {
		o := outcome{arrived: map[int][]row{1: c.arrived}, refused: map[int][]row{1: c.refused}}
		fault := o.fault(cell{1, "v", "7", func(got reading) bool { return equal(seven, got) }, c.required})
		if (fault == "") != c.passes {
			t.Errorf("%s: got the fault %q", name, fault)
		}
	}
}
