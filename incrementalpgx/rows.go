package incrementalpgx

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// resultFormats lists the types that pgx decodes, as in its stdlib driver, with the
// format to ask the server for. A value of any other type is its text, as a string.
var resultFormats = pgx.QueryResultFormatsByOID{
	pgtype.BoolOID:        pgx.BinaryFormatCode,
	pgtype.ByteaOID:       pgx.BinaryFormatCode,
	pgtype.Int2OID:        pgx.BinaryFormatCode,
	pgtype.Int4OID:        pgx.BinaryFormatCode,
	pgtype.Int8OID:        pgx.BinaryFormatCode,
	pgtype.OIDOID:         pgx.BinaryFormatCode,
	pgtype.CIDOID:         pgx.BinaryFormatCode,
	pgtype.XIDOID:         pgx.BinaryFormatCode,
	pgtype.Float4OID:      pgx.BinaryFormatCode,
	pgtype.Float8OID:      pgx.BinaryFormatCode,
	pgtype.DateOID:        pgx.BinaryFormatCode,
	pgtype.TimestampOID:   pgx.BinaryFormatCode,
	pgtype.TimestamptzOID: pgx.BinaryFormatCode,
	pgtype.JSONOID:        pgx.TextFormatCode,
	pgtype.JSONBOID:       pgx.TextFormatCode,
	pgtype.XMLOID:         pgx.TextFormatCode,
}

// txRows streams a query's rows to database/sql.
type txRows struct {
	rows   pgx.Rows
	types  *pgtype.Map
	fields []pgconn.FieldDescription
	codecs []pgtype.Codec // nil for a column that is given as a string
	ahead  bool           // the first row has been read, and not yet given
}

// newTxRows reads the first row, because pgx reports a failed query only then.
func newTxRows(rows pgx.Rows, types *pgtype.Map) (driver.Rows, error) {
	r := &txRows{rows: rows, types: types, ahead: rows.Next()}
	if err := rows.Err(); err != nil {
		rows.Close()
		return nil, err
	}
	r.fields = slices.Clone(rows.FieldDescriptions()) // pgx reuses the slice
	r.codecs = make([]pgtype.Codec, len(r.fields))
	for i, field := range r.fields {
		_, decoded := resultFormats[field.DataTypeOID]
		if t, known := types.TypeForOID(field.DataTypeOID); decoded && known {
			r.codecs[i] = t.Codec
		}
	}
	return r, nil
}

func (r *txRows) Next(dest []driver.Value) (err error) {
	if !r.ahead && !r.rows.Next() {
		return cmp.Or(r.rows.Err(), io.EOF)
	}
	r.ahead = false
	for i, raw := range r.rows.RawValues() {
		switch field := &r.fields[i]; {
		case raw == nil:
			dest[i] = nil
		case r.codecs[i] == nil:
			dest[i] = string(raw)
		default:
			if dest[i], err = r.codecs[i].DecodeDatabaseSQLValue(r.types, field.DataTypeOID, field.Format, raw); err != nil {
				return fmt.Errorf("column %q: %w", field.Name, err)
			}
		}
	}
	return nil
}

func (r *txRows) Close() error {
	r.rows.Close()
	return r.rows.Err()
}

func (r *txRows) Columns() []string {
	names := make([]string, len(r.fields))
	for i, field := range r.fields {
		names[i] = field.Name
	}
	return names
}

// ColumnTypeDatabaseTypeName gives the OID of a type that pgx does not know.
func (r *txRows) ColumnTypeDatabaseTypeName(i int) string {
	oid := r.fields[i].DataTypeOID
	if t, known := r.types.TypeForOID(oid); known {
		return strings.ToUpper(t.Name)
	}
	return strconv.FormatUint(uint64(oid), 10)
}

// ColumnTypePrecisionScale gives the size of a numeric that declares one. For a time
// or an interval, the scale is the number of digits after the second.
func (r *txRows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	// A modifier is two 16-bit halves, which are all ones where nothing was declared.
	const half, header, microseconds = 0xffff, 4, 6
	modifier := int64(r.fields[i].TypeModifier)
	switch r.fields[i].DataTypeOID {
	case pgtype.NumericOID:
		if modifier >= header {
			return (modifier - header) >> 16, (modifier - header) & half, true
		}
	case pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.TimeOID, pgtype.TimetzOID, pgtype.IntervalOID:
		return 0, min(modifier&half, microseconds), true
	}
	return 0, 0, false
}
