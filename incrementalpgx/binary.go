package incrementalpgx

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// The server reads COPY's binary format in half the time. It is used only for values whose
// bytes leave no doubt that it stores what it would for their text.
const (
	binaryHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // no flags, and no extension
	binaryTrailer = "\xff\xff"
)

// hasBinary reports whether appendBinary takes some values of a type.
func hasBinary(oid uint32) bool {
	switch oid {
	case pgtype.BoolOID, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float8OID, pgtype.NumericOID,
		pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.JSONOID, pgtype.JSONBOID, pgtype.UUIDOID, pgtype.ByteaOID,
		pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		return true
	}
	return false
}

// appendBinaryRow appends a row in the binary format, if all its values have one.
func appendBinaryRow(buf []byte, columns []column, row []any) (_ []byte, ok bool) {
	start := len(buf)
	if len(row) != len(columns) {
		return buf, false
	}
	buf = appendInt(buf, int64(len(row)), 2)
	for i, value := range row {
		if data, isBytes := value.([]byte); value == nil || isBytes && data == nil {
			buf = appendInt(buf, -1, 4)
			continue
		}
		field := len(buf)
		if buf, ok = appendBinary(appendInt(buf, 0, 4), columns[i].oid, value); !ok {
			return buf[:start], false
		}
		appendInt(buf[:field], int64(len(buf)-field-4), 4) // over the place that was left for it
	}
	return buf, true
}

func appendBinary(buf []byte, oid uint32, value any) ([]byte, bool) {
	switch v := value.(type) {
	case bool:
		if v {
			return append(buf, 1), oid == pgtype.BoolOID
		}
		return append(buf, 0), oid == pgtype.BoolOID
	case int64:
		switch oid {
		case pgtype.Int2OID:
			return appendInt(buf, v, 2), v >= math.MinInt16 && v <= math.MaxInt16
		case pgtype.Int4OID:
			return appendInt(buf, v, 4), v >= math.MinInt32 && v <= math.MaxInt32
		}
		return appendInt(buf, v, 8), oid == pgtype.Int8OID
	case float64:
		if oid == pgtype.NumericOID {
			return appendNumeric(buf, string(appendFloat(make([]byte, 0, 32), v)))
		}
		return binary.BigEndian.AppendUint64(buf, math.Float64bits(v)), oid == pgtype.Float8OID
	case []byte:
		return append(buf, v...), oid == pgtype.ByteaOID
	case time.Time:
		return appendTicks(buf, oid, v)
	case string:
		switch oid {
		case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.JSONOID:
			return append(buf, v...), true
		case pgtype.JSONBOID:
			return append(append(buf, 1), v...), true // the format's version
		case pgtype.NumericOID:
			return appendNumeric(buf, v)
		case pgtype.UUIDOID:
			return appendUUID(buf, v)
		}
	}
	return buf, false
}

// appendInt appends the low bytes of n, with the high one first.
func appendInt(buf []byte, n int64, size int) []byte {
	var all [8]byte
	binary.BigEndian.PutUint64(all[:], uint64(n)) //nolint:gosec // the server reads it as signed
	return append(buf, all[8-size:]...)
}

func appendUUID(buf []byte, text string) ([]byte, bool) {
	if len(text) != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return buf, false
	}
	buf, err := hex.AppendDecode(buf, []byte(text[:8]+text[9:13]+text[14:18]+text[19:23]+text[24:]))
	return buf, err == nil
}

// appendTicks appends the days or the microseconds since 2000.
func appendTicks(buf []byte, oid uint32, t time.Time) ([]byte, bool) {
	const epoch, day, millennium = 946_684_800, 24 * 3600, 1000 * 365 * 24 * 3600
	seconds := t.Unix() - epoch
	usual := seconds > -2*millennium && seconds < 8*millennium
	if oid == pgtype.DateOID {
		return appendInt(buf, seconds/day, 4), usual && seconds%day == 0
	}
	micros := math.RoundToEven(float64(t.Nanosecond()) / 1e9 * 1e6) // as the server rounds a fraction
	return appendInt(buf, seconds*1e6+int64(micros), 8), usual && (oid == pgtype.TimestampOID || oid == pgtype.TimestamptzOID)
}

// appendNumeric appends plain digits, with any minus and point, as digits in base 10,000.
func appendNumeric(buf []byte, text string) ([]byte, bool) {
	const longest, minus = 1000, 0x4000
	unsigned, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	if whole == "" || len(text) > longest {
		return buf, false
	}
	before, after, sign := (len(whole)+3)/4, (len(fraction)+3)/4, 0
	if negative {
		sign = minus
	}
	for _, field := range [...]int{before + after, before - 1, sign, len(fraction)} {
		buf = appendInt(buf, int64(field), 2)
	}
	var group int64
	for i := len(whole) - 4*before; i < len(whole)+4*after; i++ {
		digit := byte('0')
		if i >= 0 && i < len(whole) {
			digit = whole[i]
		} else if i >= 0 && i-len(whole) < len(fraction) {
			digit = fraction[i-len(whole)]
		}
		if digit < '0' || digit > '9' {
			return buf, false
		}
		if group = group*10 + int64(digit-'0'); (i-len(whole)+1)%4 == 0 {
			buf, group = appendInt(buf, group, 2), 0
		}
	}
	return buf, true
}
