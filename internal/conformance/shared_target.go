package conformance

import (
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func sharedTargetTests() []test {
	return []test{
		{"ModelsStartOverWhenAnotherClearsTheirTarget", modelsStartOverWhenAnotherClearsTheirTarget},
		{"ModelsOfOneTargetShareItsTombstones", modelsOfOneTargetShareItsTombstones},
		{"ModelsReadAnewWhenAnotherRemovesTheirRows", modelsReadAnewWhenAnotherRemovesTheirRows},
		{"RowsThatAModelCannotLoadAgainStay", rowsThatAModelCannotLoadAgainStay},
		{"ReplacingPartOfASharedTargetWarns", replacingPartOfASharedTargetWarns},
		{"ScopesThatOverlapShareTheTarget", scopesThatOverlapShareTheTarget},
		{"ColumnStaysWhileAnotherModelLoadsIt", columnStaysWhileAnotherModelLoadsIt},
	}
}

func modelsStartOverWhenAnotherClearsTheirTarget(e *env) {
	a := sequenced(e, row{1, 1, "a"}, row{2, 2, "b"})
	e.create("more", []string{"id int", "seq int", "value text"}, row{11, 1, "k"}, row{12, 2, "l"})
	b := a
	b.Name, b.Source = "more", e.from("more")
	loadBoth := func(options ...incremental.Option) {
		e.Helper()
		e.load(a, options...)
		e.load(b)
		e.want("t", "id", "1", "2", "11", "12")
	}
	loadBoth()
	e.fails(a, incremental.ErrProtected, "another model", incremental.FullRefresh())
	repairFails(e, a, incremental.ErrProtected)
	a.Refresh = incremental.RefreshAllowed
	loadBoth(incremental.FullRefresh())
	e.exec("DROP TABLE {t}")
	loadBoth()
}

func modelsOfOneTargetShareItsTombstones(e *env) {
	m, _ := changes(e, row{1, 5, nil, "D"}, row{2, 1, "b", nil})
	e.load(m)
	e.replace("s", row{1, 3, "archived", nil})
	m.Name = "archive"
	e.loads(m, counts{Stale: 1})
}

func columnStaysWhileAnotherModelLoadsIt(e *env) {
	a := sequenced(e, row{1, 1, "a"})
	a.OnSchemaChange = incremental.SyncAllColumns
	e.create("more", []string{"id int", "seq int", "value text"}, row{11, 1, "k"})
	b := a
	b.Name, b.Source = "more", e.from("more")
	e.load(a)
	e.load(b)

	e.recreate("s", []string{"id int", "seq int"}, row{1, 1})
	wantActions(e, e.load(a).Schema, "value kept")
	e.want("t", "", "1 1 a", "11 1 k")
	e.recreate("more", []string{"id int", "seq int"}, row{11, 1})
	wantActions(e, e.load(b).Schema, "value dropped")
	e.want("t", "", "1 1", "11 1")
}

// besideAnother loads two rows by a model with a mark, and returns it with a model of
// the same target that has one other row, and no strategy yet.
func besideAnother(e *env) (a, b incremental.Model) {
	a = sequenced(e, row{1, 1, "a"}, row{2, 2, "b"})
	e.create("more", []string{"id int", "seq int", "value text"}, row{11, 1, "k"})
	e.load(a)
	return a, incremental.Model{Target: a.Target, Name: "more", Source: e.from("more")}
}

func modelsReadAnewWhenAnotherRemovesTheirRows(e *env) {
	for name, s := range map[string]strategy.Strategy{
		"TruncateInsert": strategy.TruncateInsert{},
		"CreateReplace":  strategy.CreateReplace{},
		"DeleteMissing":  strategy.Merge{Key: []string{"id"}, DeleteMissing: true},
	} {
		e.sub(name, func(e *env) {
			a, b := besideAnother(e)
			b.Strategy = s
			if warning := warningOf(e.load(b), incremental.WarnShared); !strings.Contains(warning, "the model with no name, which will read its source anew") {
				e.Fatalf("got the warning %q", warning)
			}
			e.want("t", "id", "11")
			e.loads(a, counts{Inserted: 2})
		})
	}
	e.sub("NothingMissing", func(e *env) {
		a, b := besideAnother(e)
		b.Source, b.Strategy = e.from("s"), strategy.Merge{Key: []string{"id"}, DeleteMissing: true}
		equal(e, "the warning", warningOf(e.load(b), incremental.WarnShared), "")
		equal(e, "the other model's mark", statusOf(e, a).Mark, watermark.Int(2))
	})
}

func rowsThatAModelCannotLoadAgainStay(e *env) {
	a, b := besideAnother(e)
	b.Strategy = strategy.TruncateInsert{}
	never, fromGo := a, a
	never.Refresh = incremental.RefreshNever
	fromGo.Source = incremental.Slice(inGo(e, "s"), e.columns("s")...)
	for _, protected := range []incremental.Model{never, fromGo} {
		e.load(protected)
		e.fails(b, incremental.ErrProtected, "the model with no name")
	}
	b.Refresh = incremental.RefreshAllowed
	e.load(b)
	e.loads(fromGo, counts{Inserted: 2})

	b.Refresh, fromGo.Refresh = incremental.RefreshIfSafe, incremental.RefreshAllowed
	e.load(fromGo)
	e.load(b)
	e.want("t", "id", "11")
}

func replacingPartOfASharedTargetWarns(e *env) {
	a, b := besideAnother(e)
	b.Strategy = strategy.DeleteInsert{Group: []string{"seq"}}
	if warning := warningOf(e.loads(b, counts{Inserted: 1, Removed: 1}), incremental.WarnShared); !strings.Contains(warning, "may have been that model's") {
		e.Fatalf("got the warning %q", warning)
	}
	equal(e, "the other model's mark", statusOf(e, a).Mark, watermark.Int(2))
}

func scopesThatOverlapShareTheTarget(e *env) {
	e.create("s", []string{"tenant text", "shop int", "id int", "seq int"},
		row{"a", 1, 1, 8}, row{"a", 1, 2, 9}, row{"ab", 1, 3, 7}, row{"c", 2, 4, 1})
	model := func(where string, scope map[string]watermark.Value) incremental.Model {
		return incremental.Model{
			Target: e.table("t"), Source: incremental.Query(e.sql("SELECT * FROM {s} WHERE " + where)), Scope: scope,
			Select: watermark.HighWater{Column: "seq"}, Strategy: strategy.Merge{Key: []string{"id"}},
		}
	}
	tenant := func(name string) incremental.Model {
		return model("tenant = '"+name+"'", map[string]watermark.Value{"tenant": watermark.Text(name)})
	}
	e.load(tenant("a"))
	e.load(tenant("ab"))
	e.load(tenant("a"), incremental.FullRefresh()) // no row is in both scopes

	// The scoped rows say nothing of the progress of a model that has no scope.
	rest := model("tenant = 'c'", nil)
	wantMode(e, e.loads(rest, counts{Inserted: 1}), incremental.ModeIncremental, "shared")
	e.load(model("tenant = 'd'", tenant("d").Scope)) // a new scope takes no rows
	equal(e, "the mark beside a new scope", statusOf(e, rest).Mark, watermark.Int(1))

	for _, m := range []incremental.Model{rest, tenant("a"), model("shop = 1", map[string]watermark.Value{"shop": watermark.Int(1)})} {
		e.fails(m, incremental.ErrProtected, "another model", incremental.FullRefresh())
	}
	rest.Refresh = incremental.RefreshAllowed
	e.load(rest, incremental.FullRefresh())
	e.want("t", "id", "4")
	e.loads(tenant("a"), counts{Inserted: 2})
}
