package conformance

import (
	"database/sql"
	"strconv"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/watermark"
)

func remoteTests() []test {
	return []test{
		{"RemoteValuesArriveExact", remoteValuesArriveExact},
		{"RemoteReadsOnlyTheSelectedRows", remoteReadsOnlyTheSelectedRows},
		{"RemoteRefusesWhatItCannotRead", remoteRefusesWhatItCannotRead},
	}
}

func remoteValuesArriveExact(e *env) {
	e.create("s", []string{"id int", "price money", "day date", "wall time", "at instant", "open bool", "note text", "ratio float"},
		row{9007199254740993, "9999999999.99", "2026-03-08", "2026-03-08 02:30:00.000001", "2026-03-08 07:30:00.999999", 1, `o'n\é`, "0.5"},
		row{2, nil, nil, nil, nil, nil, nil, nil})
	m := mergeFrom(e, incremental.Remote(e.connect(), e.dialect, e.from("s")))
	m.Location = time.FixedZone("", -5*3600)
	e.loads(m, counts{Inserted: 2})
	equal(e, "the rows", e.rows("t"), e.rows("s"))
	equal(e, "the schema changes", e.loads(m, counts{Unchanged: 2}).Schema, nil)
}

func remoteReadsOnlyTheSelectedRows(e *env) {
	// The price of the first row cannot be loaded, so a run that reads it fails.
	fine := e.q.Column("price", dialect.Type{Class: dialect.Decimal, Size: 24, Scale: 12})
	e.create("s", []string{"id int", "price " + fine.Type}, row{1, "1000000000.123456789012"}, row{2, "2.5"})
	price := e.q.Column("price", dialect.Type{Class: dialect.Decimal, Size: 18, Scale: 2})
	remote := e.connect()
	m := mergeFrom(e, incremental.Remote(remote, e.dialect, e.from("s"), price))
	e.fails(m, incremental.ErrData, `column "price"`)

	m.Select = watermark.HighWater{Column: "id", Start: watermark.Int(2)}
	e.loads(m, counts{Inserted: 1})
	e.insert("s", row{3, "3.5"})
	m.Source = incremental.Remote(remote, e.dialect, incremental.Template(e.sql(`SELECT * FROM {s} AS o WHERE `)+"{{ .Filter "+strconv.Quote(e.sql("o.id"))+" }}"), price)
	e.loads(m, counts{Inserted: 1, Unchanged: 1})
	e.want("t", "", "2 2.5", "3 3.5")
}

func remoteRefusesWhatItCannotRead(e *env) {
	e.fails(mergeFrom(e, incremental.Remote((*sql.DB)(nil), nil, incremental.Slice([]goRow{}))), incremental.ErrModel, "takes a Query or a Template")
	e.fails(mergeFrom(e, incremental.Remote(e.connect(), e.dialect, e.from("absent"))), nil, "the remote database: ")
}
