package upload

import (
	"slices"

	"github.com/incremental/incremental/internal/fault"
)

// chunkBytes bounds the memory that the rows on their way hold. An upload converts one chunk
// while the engine takes another.
const chunkBytes = 10 * parcelBytes

// chunk is rows that are sent together. Each has a value for each column, and then those of the notes.
type chunk struct {
	values []any // of all the rows: the source's, until they are converted
	size   int

	plain batch
	noted [][]any
}

// batch is rows for one table.
type batch struct {
	rows   [][]any
	arrays []any // the same as a statement's arguments, if they have been spelled already
}

func (c *chunk) add(row []any) {
	c.values, c.size = append(append(c.values, row...), nil, nil), c.size+memory(row)
}

func (c *chunk) reset() {
	clear(c.values)
	*c = chunk{values: c.values[:0], plain: batch{rows: c.plain.rows[:0]}}
}

// memory returns about how many bytes a source's row holds.
func memory(row []any) int {
	size := valueBytes * len(row)
	for _, value := range row {
		if verbatim, ok := value.(Verbatim); ok {
			value = verbatim.Value
		}
		switch v := value.(type) {
		case string:
			size += len(v)
		case []byte:
			size += len(v)
		}
	}
	return size
}

// convert readies a chunk for send. It sends no statement, and so may run beside one.
func (u *upload) convert(c *chunk) error {
	n, in, size := len(u.Columns), u.plain.inserter, 0
	for row := range slices.Chunk(c.values, n+2) {
		if u.convertRow(row); row[n] == nil && row[n+1] == nil {
			c.plain.rows = append(c.plain.rows, row)
		} else {
			c.noted = append(c.noted, row)
		}
		if u.converted++; u.Bulk != nil { // a statement's limit does not apply
			continue
		}
		bytes := in.size(row)
		if size += bytes; bytes > in.room {
			return fault.New(fault.ErrData, "source: row %d takes %d bytes, and a statement on %s can have %d", u.converted, bytes, in.conn.SQL.Name, in.room)
		}
	}
	if in.arrays != "" && u.Bulk == nil && len(c.plain.rows) > 0 && size <= in.room {
		c.plain.arrays = in.spell(c.plain.rows, &u.spelling)
	}
	return nil
}

func (u *upload) convertRow(row []any) {
	var unrounded any
	if u.exact >= 0 {
		unrounded = row[u.exact]
	}
	for i, c := range u.converters {
		row[i] = c.convert(row[i])
		if refused, ok := row[i].(Refused); ok {
			u.refuse(row, i, refused)
		}
	}
	if u.keys.see(row); u.exact >= 0 {
		row[len(u.Columns)+1] = u.rounding.exact(unrounded, row[u.exact])
	}
}
