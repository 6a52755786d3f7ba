package engines

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
)

// pgoutput reads version 1 of the protocol of PostgreSQL's logical replication into rows, each of
// which has its table's columns and then those of changeColumns.
type pgoutput struct {
	relations map[uint32]*relation
	commit    int64 // the position of the current transaction's commit
	changes   int64 // in that transaction so far
}

// relation is a table with the rows that have been read for it. Its first column is its key.
type relation struct {
	name    string
	columns []string
	types   []uint32
	rows    [][]any
}

// unchangedValue stands for a large value that an update has left as it was.
type unchangedValue struct{}

// message is the part of a message that has not been read.
type message struct{ *bytes.Buffer }

func (m message) uint32() uint32 { return binary.BigEndian.Uint32(m.Next(4)) }

func (m message) count() int { return int(binary.BigEndian.Uint16(m.Next(2))) }

func (m message) text() string {
	text, _ := m.ReadString(0)
	return strings.TrimSuffix(text, "\x00")
}

func (m message) tuple() []any {
	values := make([]any, m.count())
	for i := range values {
		switch m.Next(1)[0] {
		case 'u':
			values[i] = unchangedValue{}
		case 't':
			values[i] = string(m.Next(int(m.uint32())))
		}
	}
	return values
}

func (p *pgoutput) read(data []byte) error {
	m := message{bytes.NewBuffer(data[1:])}
	p.changes++
	switch data[0] {
	case 'B':
		p.commit, p.changes = int64(binary.BigEndian.Uint64(m.Next(8))), 0
	case 'C':
	case 'R':
		p.changes-- // it is sent again whenever decoding starts again
		p.describe(m)
	case 'T':
		tables := m.uint32()
		m.Next(1) // its options
		for range tables {
			r := p.relations[m.uint32()]
			p.add(r, "t", make([]any, len(r.columns)))
		}
	case 'I', 'U', 'D':
		r := p.relations[m.uint32()]
		var before, after []any
		for m.Len() > 0 {
			if m.Next(1)[0] == 'N' {
				after = m.tuple()
			} else {
				before = m.tuple()
			}
		}
		p.change(r, before, after)
	default:
		return fmt.Errorf("unexpected message %q", data[0])
	}
	return nil
}

func (p *pgoutput) describe(m message) {
	id, _, r := m.uint32(), m.text(), &relation{name: m.text()}
	m.Next(1) // its replica identity
	for range m.count() {
		m.Next(1) // whether it is in that
		r.columns, r.types = append(r.columns, m.text()), append(r.types, m.uint32())
		m.Next(4) // the type's modifier
	}
	if p.relations[id] == nil {
		p.relations[id] = r
	}
}

// change adds the rows of one change. A new key is a delete and an insert, which must be whole.
func (p *pgoutput) change(r *relation, before, after []any) {
	moves := before != nil && after != nil && before[0] != after[0]
	if after == nil || moves {
		p.add(r, "d", before)
	}
	for i := range after {
		if moves && after[i] == (unchangedValue{}) {
			after[i] = before[i]
		}
	}
	if after != nil {
		p.add(r, "u", after)
	}
}

func (p *pgoutput) add(r *relation, op string, values []any) {
	var row []any
	var unchanged []string
	for i, value := range values {
		if value == (unchangedValue{}) {
			value, unchanged = nil, append(unchanged, r.columns[i])
		}
		row = append(row, value)
	}
	r.rows = append(r.rows, append(row, p.commit, p.changes, op, strings.Join(unchanged, ",")))
}
