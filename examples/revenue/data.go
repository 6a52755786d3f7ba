package main

import (
	"context"
	"io/fs"

	"github.com/jmoiron/sqlx"
)

// Prices are in cents. The table arrived holds the orders delivered so far.
const schema = `
	CREATE TABLE orders (order_id INTEGER, ordered_at TIMESTAMP, _loaded_at TIMESTAMP, order_status TEXT);
	CREATE TABLE order_items (order_id INTEGER, line_number INTEGER, product_id INTEGER, quantity INTEGER, net_price INTEGER);
	CREATE TABLE products (product_id INTEGER, category_name TEXT);
	CREATE TABLE arrived (order_id INTEGER, ordered_at TIMESTAMP, _loaded_at TIMESTAMP, order_status TEXT, iso_week DATE);
	CREATE INDEX items_of_order ON order_items (order_id);
	CREATE INDEX arrived_when ON arrived (_loaded_at);
	CREATE INDEX arrived_sold ON arrived (ordered_at);`

// sample has two orders a day for four weeks. Most arrive within the hour, some
// are 2, 5 or 12 days late, and two are cancelled four days after their sale.
const sample = `
	INSERT INTO products VALUES (0, 'Books'), (1, 'Garden'), (2, 'Toys');

	WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 56),
	sales AS (SELECT id, datetime('2025-03-02 21:00', (12 * id) || ' hours') AS sold FROM n)
	INSERT INTO orders
	SELECT id, sold, datetime(sold, CASE 0 WHEN id % 13 THEN '12 days' WHEN id % 7 THEN '5 days' WHEN id % 5 THEN '2 days' ELSE '1 hour' END), 'shipped'
	FROM sales
	UNION ALL
	SELECT id, sold, datetime(sold, '4 days'), 'cancelled' FROM sales WHERE id IN (8, 31);

	INSERT INTO order_items SELECT DISTINCT order_id, 1, order_id % 3, 1 + order_id % 4, 995 + 150 * order_id FROM orders;`

var files = []file{
	{table: "orders", key: 2, columns: []column{{"order_id", integer}, {"_loaded_at", timestamp}, {"ordered_at", timestamp}, {"order_status", optional(text)}}},
	{table: "order_items", key: 2, columns: []column{{"order_id", integer}, {"line_number", integer}, {"product_id", optional(integer)}, {"quantity", integer}, {"net_price", cents}}},
	{table: "products", key: 1, columns: []column{{"product_id", integer}, {"category_name", text}}},
}

// fill makes the source tables from a folder or, if that is nil, from the sample.
func fill(ctx context.Context, db *sqlx.DB, folder fs.FS) error {
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return err
	}
	if folder == nil {
		_, err := db.ExecContext(ctx, sample)
		return err
	}
	for _, f := range files {
		rows, err := f.read(folder)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if _, err := db.ExecContext(ctx, f.insert(), row...); err != nil {
				return err
			}
		}
	}
	return nil
}
