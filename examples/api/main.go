// Command api keeps a table in step with a paged HTTP API. A read that fails part-way
// resumes at its next page, and later runs ask only for what has changed.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

type ticket struct {
	ID     int64  `json:"id"     db:"id"`
	Seq    int64  `json:"seq"    db:"seq"` // grows with every change to any ticket
	Status string `json:"status" db:"status"`
}

type page struct {
	Tickets []ticket `json:"tickets"`
	Next    string   `json:"next"`
}

// client calls the API.
type client struct {
	http *http.Client
	url  string
}

// fetch gets one page of the tickets that changed in a range.
func (c client) fetch(ctx context.Context, r watermark.Range, token string) ([]ticket, string, error) {
	query := url.Values{}
	if !r.From.IsZero() {
		query.Set("since", r.From.String())
	}
	if token != "" {
		query.Set("page", token)
	}
	address := url.URL{Path: "/tickets", RawQuery: query.Encode()}
	fmt.Println("GET", &address)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+address.String(), nil)
	if err != nil {
		return nil, "", err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, "", fmt.Errorf("the API said %s", response.Status)
	}
	var p page
	err = json.NewDecoder(response.Body).Decode(&p)
	return p.Tickets, p.Next, err
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	api := &helpdesk{failAt: 2}
	for id := range int64(5) {
		api.set(id+1, "open")
	}
	server := httptest.NewServer(api)
	defer server.Close()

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
	tickets := incremental.Model{
		Target:   incremental.Table{Name: "tickets"},
		Source:   incremental.Pages(client{server.Client(), server.URL}.fetch),
		Select:   watermark.HighWater{Column: "seq"},
		Strategy: strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("seq")},
	}
	sync := func() {
		if report, err := runner.Run(ctx, tickets); err != nil {
			fmt.Println("failed:", err)
		} else {
			fmt.Printf("%s: %v; the mark is %v\n", report.Mode, report.Counts, report.Mark)
		}
	}

	sync() // fails on the second page
	sync() // resumes there
	api.set(2, "closed")
	api.set(6, "open")
	sync()

	var open string
	if err := db.QueryRowContext(ctx, `SELECT group_concat(id, ', ' ORDER BY id) FROM tickets WHERE status = 'open'`).Scan(&open); err != nil {
		return err
	}
	fmt.Println("open tickets:", open)
	return nil
}
