package main

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
)

// shop is the application's database. It gives each change a greater version.
const shop = `
CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(40) NOT NULL, version INTEGER NOT NULL);
CREATE TABLE orders (
	id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers, cents INTEGER NOT NULL, version INTEGER NOT NULL
);
CREATE INDEX orders_by_version ON orders (version);

INSERT INTO customers VALUES (1, 'North', 1), (2, 'South', 2);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3500)
INSERT INTO orders SELECT i, 1 + i % 2, 100, i FROM n`

const changes = `
UPDATE orders SET cents = 250, version = 3501 WHERE id = 7;
DELETE FROM orders WHERE id = 8`

// open makes a database in a folder, and runs some SQL in it.
func open(ctx context.Context, folder, name, script string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", filepath.Join(folder, name+".db"))
	if err == nil {
		_, err = db.ExecContext(ctx, script)
	}
	return db, err
}

// describe prints what a database says of its orders.
func describe(ctx context.Context, name string, db *sql.DB) error {
	var orders, cents int
	if err := db.QueryRowContext(ctx, "SELECT count(*), sum(cents) FROM orders").Scan(&orders, &cents); err != nil {
		return err
	}
	fmt.Printf("the %s has %d orders for %d cents\n", name, orders, cents)
	return nil
}
