package upload

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/incremental/incremental/internal/fault"
)

// A pack holds some records while their columns are not known. A spool stores packs, so this
// layout is part of the stored format.
//
// A record is the count of its entries, and then each one's key, tag and value. A key is its
// place among the pack's keys, followed by its text if it is new. Counts, places and integers are
// varints, and text and bytes follow their length.
const (
	tagNull = iota
	tagFalse
	tagTrue
	tagInteger
	tagFloat // its bits
	tagNumber
	tagText
	tagNested
	tagBytes
	tagTime // its Unix seconds, nanoseconds and offset in seconds
)

// Packer gathers records into packs. The zero Packer is ready for use.
type Packer struct {
	data []byte
	keys map[string]int
}

// Len returns the size of the pack so far.
func (p *Packer) Len() int { return len(p.data) }

// Take returns the pack, and starts another.
func (p *Packer) Take() []byte {
	pack := append([]byte(nil), p.data...)
	p.data = p.data[:0]
	clear(p.keys)
	return pack
}

// Add appends a record to the pack.
func (p *Packer) Add(r *Record) {
	if p.keys == nil {
		p.keys = map[string]int{}
	}
	data := appendInts(p.data, int64(len(r.entries)))
	for _, e := range r.entries {
		place, known := p.keys[e.key]
		if known {
			data = appendInts(data, int64(place))
		} else {
			data = appendText(data, int64(len(p.keys)), e.key)
			p.keys[e.key] = len(p.keys)
		}
		data = appendValue(data, e.value)
	}
	p.data = data
}

func appendValue(data []byte, value any) []byte {
	switch v := value.(type) {
	case bool:
		if v {
			return appendInts(data, tagTrue)
		}
		return appendInts(data, tagFalse)
	case int64:
		return appendInts(data, tagInteger, v)
	case float64:
		return appendInts(data, tagFloat, int64(math.Float64bits(v))) //nolint:gosec // the bits are kept
	case number:
		return appendText(data, tagNumber, string(v))
	case string:
		return appendText(data, tagText, v)
	case nested:
		return appendText(data, tagNested, string(v))
	case []byte:
		return appendText(data, tagBytes, string(v))
	case time.Time:
		_, offset := v.Zone()
		return appendInts(data, tagTime, v.Unix(), int64(v.Nanosecond()), int64(offset))
	default:
		return appendInts(data, tagNull)
	}
}

func appendInts(data []byte, ints ...int64) []byte {
	for _, n := range ints {
		data = binary.AppendVarint(data, n)
	}
	return data
}

func appendText(data []byte, before int64, text string) []byte {
	return append(appendInts(data, before, int64(len(text))), text...)
}

// ErrDamaged says that a stored pack cannot be read.
var ErrDamaged = fault.New(fault.ErrData, "the rows that were stored for this load are damaged")

// Unpack calls yield with each record of a pack, until it fails. The record is reused.
func Unpack(pack []byte, yield func(*Record) error) error {
	var r Record
	for u := (unpacker{data: pack}); len(u.data) > 0; {
		r.entries = r.entries[:0]
		for n := u.int(); n > 0 && !u.damaged; n-- {
			r.entries = append(r.entries, entry{u.key(), u.value()})
		}
		if u.damaged {
			return ErrDamaged
		}
		if err := yield(&r); err != nil {
			return err
		}
	}
	return nil
}

type unpacker struct {
	data    []byte
	keys    []string
	damaged bool
}

func (u *unpacker) int() int64 {
	n, size := binary.Varint(u.data)
	u.data, u.damaged = u.data[max(size, 0):], u.damaged || size <= 0
	return n
}

func (u *unpacker) text() string {
	size := u.int()
	if size < 0 || size > int64(len(u.data)) {
		u.damaged = true
		return ""
	}
	text := string(u.data[:size])
	u.data = u.data[size:]
	return text
}

func (u *unpacker) key() string {
	place := u.int()
	if place < 0 || place > int64(len(u.keys)) {
		u.damaged = true
		return ""
	}
	if place == int64(len(u.keys)) {
		u.keys = append(u.keys, u.text())
	}
	return u.keys[place]
}

func (u *unpacker) value() any {
	switch tag := u.int(); tag {
	case tagNull:
	case tagFalse, tagTrue:
		return tag == tagTrue
	case tagInteger:
		return u.int()
	case tagFloat:
		return math.Float64frombits(uint64(u.int())) //nolint:gosec // the bits are kept
	case tagNumber:
		return number(u.text())
	case tagText:
		return u.text()
	case tagNested:
		return nested(u.text())
	case tagBytes:
		return []byte(u.text())
	case tagTime:
		t := time.Unix(u.int(), u.int())
		if offset := u.int(); offset != 0 {
			return t.In(time.FixedZone("", int(offset)))
		}
		return t.UTC()
	default:
		u.damaged = true
	}
	return nil
}
