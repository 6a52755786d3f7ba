package typematrix

import (
	"cmp"
	"database/sql"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// family says how a value's text is to be understood.
type family int

const (
	other  family = iota // known only by the engine's text of it
	null                 // SQL's NULL
	exact                // an integer, a decimal, or a boolean as 1 or 0
	single               // a 32-bit float
	double
	text
	padded // text whose trailing spaces mean nothing
	binary
	wall // a date, or a date and time with no zone
	instant
	clock // a time of day, or MySQL's TIME
	document
)

// commonFamilies is by type name.
var commonFamilies = []struct {
	names *regexp.Regexp
	family
}{
	{regexp.MustCompile(`^(boolean|u?(tiny|small|medium|big|huge)?int(eger)?|bignum|numeric|decimal|oid|xid8?|cid)$`), exact},
	{regexp.MustCompile(`^(double|double precision|real|float)$`), double},
	{regexp.MustCompile(`^((tiny|medium|long)?text|varchar|character varying|name)$`), text},
	{regexp.MustCompile(`^((tiny|medium|long)?blob|(var)?binary|bytea)$`), binary},
	{regexp.MustCompile(`^(date|datetime|timestamp(_[mn]?s| without time zone)?)$`), wall},
	{regexp.MustCompile(`^(timestamptz(_ns)?|timestamp with time zone)$`), instant},
	{regexp.MustCompile(`^time(_ns| without time zone)?$`), clock},
	{regexp.MustCompile(`^jsonb?$`), document},
}

var modifiers = regexp.MustCompile(`\(.*\)| unsigned| zerofill| character set \w+`)

// typeName returns a type in lower case, without its size and other modifiers.
func typeName(ddl string) string { return modifiers.ReplaceAllString(strings.ToLower(ddl), "") }

func (e engine) family(ddl string) family {
	name := typeName(ddl)
	if f, ok := e.families[name]; ok {
		return f
	}
	for _, common := range commonFamilies {
		if common.names.MatchString(name) {
			return common.family
		}
	}
	return other
}

// reading is an engine's own account of a stored value.
type reading struct {
	family family
	text   string         // for binary, the bytes
	tag    string         // the value's own type, where a column can hold several
	ddl    string         // the column's type
	zone   *time.Location // of a time that names none; if nil, UTC
}

func (r reading) String() string {
	switch {
	case r.family == null:
		return "NULL"
	case r.family == binary:
		return fmt.Sprintf("x'%.30x' (%d bytes)", r.text, len(r.text))
	case len(r.text) > 80:
		return fmt.Sprintf("%.60q... (%d bytes)", r.text, len(r.text))
	case r.tag != "":
		return fmt.Sprintf("%q (%s)", r.text, r.tag)
	}
	return fmt.Sprintf("%q", r.text)
}

// readSQL returns the two expressions that read a value of a type.
func (e engine) readSQL(value, ddl string) string {
	if e.readBytes != "" && e.family(ddl) == binary {
		return fmt.Sprintf(e.readBytes, value)
	}
	return fmt.Sprintf(cmp.Or(e.reads[typeName(ddl)], e.reads[""]), value)
}

// reading interprets what readSQL selected.
func (e engine) reading(ddl string, value sql.NullString, tag string) reading {
	r := reading{family: e.family(ddl), text: value.String, tag: tag, ddl: ddl}
	switch {
	case !value.Valid:
		return reading{family: null}
	case e.name == sqlite.name:
		return byStorageClass(r)
	case r.family == binary:
		r.text = unhex(r.text)
	case typeName(ddl) == "boolean":
		r.text = map[string]string{"t": "1", "true": "1", "f": "0", "false": "0"}[r.text]
	}
	return r
}

// byStorageClass corrects a reading from SQLite, where the declared type only says what text means.
func byStorageClass(r reading) reading {
	declared := r.family
	switch r.tag {
	case "integer":
		r.family = exact
	case "real":
		r.family = double
	case "blob":
		r.family, r.text = binary, unhex(r.text)
	default:
		isTime := (declared == wall || declared == instant) && r.tag == "time"
		if !isTime && declared != document && declared != clock {
			r.family = text
		}
		r.text, r.tag = unhex(r.text), "text"
	}
	return r
}

func unhex(digits string) string {
	decoded, err := hex.DecodeString(digits)
	if err != nil {
		panic(err) // the engine's hex function wrote them
	}
	return string(decoded)
}
