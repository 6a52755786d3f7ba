// Command folder loads a folder of files that may be delivered again. Each file is a scope, so
// a new delivery replaces that file's rows, and no others.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"testing/fstest"
	"time"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

type sale struct {
	File  string `json:"-"     db:"file"`
	Cents int64  `json:"cents" db:"cents"`
}

// load loads one file, unless this delivery of it has been loaded.
func load(ctx context.Context, runner *incremental.Runner, folder fs.FS, file fs.FileInfo) (incremental.Report, error) {
	read := func(context.Context, watermark.Range, string) (sales []sale, next string, err error) {
		data, err := fs.ReadFile(folder, file.Name())
		if err == nil {
			err = json.Unmarshal(data, &sales)
		}
		for i := range sales {
			sales[i].File = file.Name()
		}
		return sales, "", err
	}
	return runner.Run(ctx, incremental.Model{
		Target:     incremental.Table{Name: "sales"},
		Source:     incremental.Pages(read),
		Scope:      map[string]watermark.Value{"file": watermark.Text(file.Name())},
		Strategy:   strategy.TruncateInsert{},
		AllowEmpty: true,
	}, incremental.RunID(fmt.Sprint(file.Size(), " bytes at ", file.ModTime().UnixNano())))
}

func loadAll(ctx context.Context, runner *incremental.Runner, folder fs.FS) error {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file, err := entry.Info()
		if err != nil {
			return err
		}
		report, err := load(ctx, runner, folder, file)
		if err != nil {
			return err
		}
		if !report.Repeated {
			fmt.Printf("%s: %v\n", file.Name(), report.Counts)
		}
	}
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would have a database of its own
	runner, err := incremental.New(db, incremental.Config{Dialect: dialect.SQLite()})
	if err != nil {
		return err
	}

	folder := fstest.MapFS{} // in place of os.DirFS
	for day, delivery := range []struct{ name, content string }{
		{"monday.json", `[{"cents": 100}, {"cents": 100}]`},
		{"tuesday.json", `[{"cents": 30}]`},
		{"monday.json", `[{"cents": 150}]`}, // a correction
		{"tuesday.json", `[]`},              // and a withdrawal
	} {
		folder[delivery.name] = &fstest.MapFile{Data: []byte(delivery.content), ModTime: time.Unix(int64(day)*24*3600, 0)}
		if err := loadAll(ctx, runner, folder); err != nil {
			return err
		}
	}
	var cents int
	if err := db.QueryRowContext(ctx, "SELECT sum(cents) FROM sales").Scan(&cents); err != nil {
		return err
	}
	fmt.Println("cents:", cents)
	return nil
}
