// Package incrementalpgx connects the library to pgx, the PostgreSQL driver.
//
// [Bulk] uploads rows from Go by COPY, and [WithTx] lets a load join a pgx.Tx.
// No other package of the library imports pgx, so a program that does not import
// this one does not link it.
package incrementalpgx
