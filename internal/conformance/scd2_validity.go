package conformance

import (
	"errors"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/watermark"
)

func validityTests() []test {
	return []test{
		{"ValidityListsEachKindOfFlaw", validityListsEachKindOfFlaw},
		{"ValidityComparesInstants", validityComparesInstants},
		{"ValidityNamesWhatItCannotCheck", validityNamesWhatItCannotCheck},
	}
}

func checkValidity(e *env, v incremental.Validity) incremental.ValidityReport {
	e.Helper()
	report, err := e.runner.CheckValidity(e.Context(), v)
	if err != nil {
		e.Fatal(explain(err))
	}
	return report
}

func validityListsEachKindOfFlaw(e *env) {
	d, open := january, watermark.Value{}
	e.create("w", []string{"id int", "since date", "till date", "live bool"},
		row{1, nil, d(2), 0}, row{1, d(2), d(3), 0}, row{1, d(3), d(3), 0}, row{1, d(3), farFuture, 1}, // sound
		row{2, d(1), d(9), 0}, row{2, d(2), d(3), 0}, row{2, d(5), d(12), 0}, // one spans the others
		row{3, d(1), d(2), 0}, row{3, d(4), nil, 1},
		row{4, d(1), d(3), 0}, row{4, d(5), d(3), 0}, row{4, d(5), nil, 1}, // an inverted window fills no gap
		row{5, d(1), nil, 1}, row{5, d(2), farFuture, 1},
		row{6, d(1), d(2), 1}, row{6, d(2), nil, 1}, // only the flag is wrong
	)
	v := incremental.Validity{Table: e.table("w"), Key: []string{"id"}, From: "since", Until: "till", OpenEnd: farFuture, Current: "live"}
	want := incremental.ValidityReport{Overlaps: 3, Gaps: 2, Inverted: 1, SeveralCurrent: 2, Flaws: []incremental.Flaw{
		{Kind: incremental.FlawGap, Key: "id=3", From: d(2), Until: d(4)},
		{Kind: incremental.FlawGap, Key: "id=4", From: d(3), Until: d(5)},
		{Kind: incremental.FlawInverted, Key: "id=4", From: d(5), Until: d(3)},
		{Kind: incremental.FlawOverlap, Key: "id=2", From: d(2), Until: d(3)},
		{Kind: incremental.FlawOverlap, Key: "id=2", From: d(5), Until: d(9)},
		{Kind: incremental.FlawOverlap, Key: "id=5", From: d(2), Until: open},
		{Kind: incremental.FlawSeveralCurrent, Key: "id=5"},
		{Kind: incremental.FlawSeveralCurrent, Key: "id=6"},
	}}
	equal(e, "the report", checkValidity(e, v), want)

	v.Limit, v.Current = 1, ""
	all := want.Flaws
	want.SeveralCurrent, want.Flaws = 1, []incremental.Flaw{all[0], all[2], all[3], all[6]}
	equal(e, "the report with a limit and no flag", checkValidity(e, v), want)
	equal(e, "the library's tables", e.tables("_inc"), nil)
}

func validityComparesInstants(e *env) {
	e.create("w", []string{"shop text", "bin int", "_valid_from instant", "_valid_until instant"},
		row{"a", nil, "2025-01-01T09:00:00Z", "2025-01-01T13:00:00+03:00"},
		row{"a", nil, "2025-01-01 10:00:00", "2025-01-01T11:00:00Z"},
		row{"a", nil, "2025-01-01T11:00:00.000001Z", nil},
		row{"a", 1, "2025-01-01T09:00:00Z", nil})
	from, until := instant(e, "2025-01-01T11:00:00Z"), instant(e, "2025-01-01T11:00:00.000001Z")
	equal(e, "the report", checkValidity(e, incremental.Validity{Table: e.table("w"), Key: []string{"shop", "bin"}}), incremental.ValidityReport{
		Gaps: 1, Flaws: []incremental.Flaw{{Kind: incremental.FlawGap, Key: "shop=a, bin=NULL", From: from, Until: until}},
	})
}

func validityNamesWhatItCannotCheck(e *env) {
	e.create("w", []string{"id int", "_valid_from date", "_valid_until date", "note text"})
	table, key := e.table("w"), []string{"id"}
	refuses := func(v incremental.Validity, kind error, mention string) {
		e.Helper()
		if _, err := e.runner.CheckValidity(e.Context(), v); !errors.Is(err, kind) || !strings.Contains(err.Error(), mention) {
			e.Errorf("got the error %v\nwant %v, mentioning %q", err, kind, mention)
		}
	}
	for mention, v := range map[string]incremental.Validity{
		"Validity.Key":     {Table: table},
		"Validity.Limit":   {Table: table, Key: key, Limit: -1},
		"no such table":    {Table: e.table("absent"), Key: key},
		`"untl"`:           {Table: table, Key: key, Until: "untl"},
		"both be times":    {Table: table, Key: key, From: "id"},
		"Validity.OpenEnd": {Table: table, Key: key, OpenEnd: watermark.Int(1)},
		"not a boolean":    {Table: table, Key: key, Current: "note"},
	} {
		refuses(v, incremental.ErrModel, mention)
	}
	if e.q.Traits.Dynamic {
		e.insert("w", row{1, "02/01/2025", nil, nil})
		refuses(incremental.Validity{Table: table, Key: key}, incremental.ErrData, "02/01/2025")
	}
}
