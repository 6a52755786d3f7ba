package conformance

import "github.com/incremental/incremental"

func sharedTargetTests() []test {
	return []test{
		{"ModelsStartOverWhenAnotherClearsTheirTarget", modelsStartOverWhenAnotherClearsTheirTarget},
		{"ModelsOfOneTargetShareItsTombstones", modelsOfOneTargetShareItsTombstones},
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
