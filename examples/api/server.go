package main

import (
	"encoding/json"
	"log"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

const pageSize = 2

// helpdesk stands in for someone else's API.
type helpdesk struct {
	mu       sync.Mutex
	tickets  []ticket // in order of Seq
	seq      int64
	requests int
	failAt   int // the request that it fails
}

func (h *helpdesk) set(id int64, status string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seq++
	h.tickets = slices.DeleteFunc(h.tickets, func(t ticket) bool { return t.ID == id })
	h.tickets = append(h.tickets, ticket{ID: id, Seq: h.seq, Status: status})
}

func (h *helpdesk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.requests++; h.requests == h.failAt {
		http.Error(w, "try later", http.StatusServiceUnavailable)
		return
	}
	// A parameter that is absent reads as zero.
	since, _ := strconv.ParseInt(r.FormValue("since"), 10, 64)
	start, _ := strconv.ParseInt(r.FormValue("page"), 10, 64)
	p := page{Tickets: slices.DeleteFunc(slices.Clone(h.tickets), func(t ticket) bool { return t.Seq < max(since, start) })}
	if len(p.Tickets) > pageSize {
		p.Tickets, p.Next = p.Tickets[:pageSize], strconv.FormatInt(p.Tickets[pageSize].Seq, 10)
	}
	if err := json.NewEncoder(w).Encode(p); err != nil {
		log.Print(err)
	}
}
