package main

// topic stands in for one partition of a broker. An offset is an index.
var topic = []string{
	`{"table": "notes", "lsn": 1, "op": "c", "row": {"id": 1, "title": "draft", "body": "a long text"}}`,
	`{"table": "tags", "lsn": 2, "op": "c", "row": {"id": 1, "name": "work"}}`,
	`{"table": "notes", "lsn": 4, "op": "u", "row": {"id": 1, "title": "final"}}`, // the body has not changed
	`{"table": "notes", "lsn": 5, "op": "c", "row": {"id": 2, "title": "scrap", "body": null}}`,

	`{"table": "notes", "lsn": 3, "op": "u", "row": {"id": 1, "title": "draft", "body": "a longer text"}}`, // out of order
	`{"table": "notes", "lsn": 6, "op": "d", "row": {"id": 2}}`,
	`{"table": "tags", "lsn": 7, "op": "t"}`,
	`{"table": "tags", "lsn": 8, "op": "c", "row": {"id": 2, "name": "home", "colour": "red"}}`, // a new column

	`{"table": "tags", "lsn": 2, "op": "c", "row": {"id": 1, "name": "work"}}`, // sent twice, and after the truncate
}
