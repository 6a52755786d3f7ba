package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A file is a table's rows in CSV. Its first key columns identify a row.
type file struct {
	table   string
	key     int
	columns []column
}

// A column's parse turns a field into a database value, or says what it should be.
type column struct {
	name  string
	parse func(field string) (any, error)
}

func (f file) names() []string {
	names := make([]string, len(f.columns))
	for i, c := range f.columns {
		names[i] = c.name
	}
	return names
}

func (f file) insert() string {
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", f.table, strings.Join(f.names(), ", "), strings.Repeat(", ?", len(f.columns)-1))
}

// read returns the file's rows, with exact copies left out.
func (f file) read(folder fs.FS) ([][]any, error) {
	name := f.table + ".csv"
	content, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(content) || bytes.ContainsRune(content, 0) {
		return nil, fmt.Errorf("%s is not UTF-8; save it as CSV in UTF-8", name)
	}
	lines := strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(content))
	rows, err := f.parse(csv.NewReader(strings.NewReader(lines)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return rows, nil
}

func (f file) parse(r *csv.Reader) (rows [][]any, err error) {
	r.TrimLeadingSpace = true
	places, err := f.header(r)
	if err != nil {
		return nil, err
	}
	byKey := map[string][]any{}
	for {
		record, err := r.Read()
		switch {
		case errors.Is(err, io.EOF) && len(rows) == 0:
			return nil, errors.New("there are no rows below the header")
		case errors.Is(err, io.EOF):
			return rows, nil
		case record != nil && strings.TrimSpace(strings.Join(record, "")) == "" && (err == nil || errors.Is(err, csv.ErrFieldCount)):
			continue
		case err != nil:
			return nil, err
		}
		line, _ := r.FieldPos(0)
		row := make([]any, len(f.columns))
		for i, c := range f.columns {
			field := strings.TrimSpace(record[places[i]])
			if row[i], err = c.parse(field); err != nil {
				return nil, fmt.Errorf("line %d: %s is %q; %w", line, c.name, field, err)
			}
		}
		key := fmt.Sprint(row[:f.key])
		if earlier, seen := byKey[key]; !seen {
			byKey[key], rows = row, append(rows, row)
		} else if !slices.Equal(row, earlier) {
			return nil, fmt.Errorf("line %d: an earlier row has the same %s and other values; keep one", line, strings.Join(f.names()[:f.key], " and "))
		}
	}
}

// header returns the place of each column.
func (f file) header(r *csv.Reader) (places []int, err error) {
	const want = "the first line must name the columns, with commas between"
	header, err := r.Read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", want, err)
	}
	for _, name := range f.names() {
		named := func(field string) bool { return strings.EqualFold(strings.TrimSpace(field), name) }
		place := slices.IndexFunc(header, named)
		switch {
		case place < 0:
			return nil, fmt.Errorf("there is no column %s in %.80q; %s", name, strings.Join(header, ","), want)
		case slices.ContainsFunc(header[place+1:], named):
			return nil, fmt.Errorf("two columns are named %s; rename one", name)
		}
		places = append(places, place)
	}
	return places, nil
}

func optional(parse func(string) (any, error)) func(string) (any, error) {
	return func(field string) (value any, err error) {
		if field != "" {
			value, err = parse(field)
		}
		return value, err
	}
}

// text refuses the usual spellings of NULL, which would count as a status.
func text(field string) (any, error) {
	if slices.Contains([]string{"", "-", "null", `\n`, "na", "n/a", "#n/a", "nan", "none"}, strings.ToLower(field)) {
		return nil, errors.New("give a value or, for an order with no status, an empty field")
	}
	return field, nil
}

func integer(field string) (any, error) {
	n, err := strconv.ParseInt(field, 10, 64)
	if err != nil {
		return nil, errors.New("write a whole number, such as 1234")
	}
	return n, nil
}

var amount = regexp.MustCompile(`^([-+]?\d{1,12})(?:\.(\d\d?))?$`)

// cents refuses a third decimal, because 1.250 is over a thousand in some places.
func cents(field string) (any, error) {
	parts := amount.FindStringSubmatch(field)
	if parts == nil {
		return nil, errors.New("write an amount with a point and at most two decimals, such as 1234.50")
	}
	return integer(parts[1] + (parts[2] + "00")[:2])
}

func timestamp(field string) (any, error) {
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, strings.Replace(field, "T", " ", 1)); err == nil {
			return t.Format("2006-01-02 15:04:05.999999999"), nil
		}
	}
	return nil, errors.New("write a time with no zone, such as 2025-01-31T15:04:05")
}
