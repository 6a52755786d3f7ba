//go:build cgo

package typematrix

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/types.md")

const (
	typesPage   = "../../../docs/types.md"
	tablesStart = "<!-- types -->\n"
	tablesEnd   = "<!-- /types -->"
	refusalMark = " †"
)

func TestRemoteTypesInTheDocs(t *testing.T) {
	if *onlyTypes != "" {
		t.Skip("the tables need every type")
	}
	var seen sync.Map // by route
	t.Run("routes", func(t *testing.T) {
		for _, r := range routes() {
			if r.suffix == "" {
				t.Run(r.String(), func(t *testing.T) {
					t.Parallel()
					seen.Store(r.String(), r.open(t).carryAll(newTarget))
				})
			}
		}
	})
	var tables string
	for _, sources := range [][]engine{{postgres}, {mysql, mariadb}, {sqlite}, {duckdb}} {
		var table typeTable
		for _, from := range sources {
			var results [][]result
			for _, to := range engines {
				found, ok := seen.Load(route{source: from, target: to}.String())
				if !ok {
					t.Skip("the tables need every route")
				}
				results = append(results, found.([]result))
			}
			table.add(from, results)
		}
		tables += table.String() + "\n"
	}

	page, err := os.ReadFile(typesPage)
	before, rest, _ := strings.Cut(string(page), tablesStart)
	documented, after, found := strings.Cut(rest, tablesEnd)
	if !found {
		t.Fatalf("%s needs %s and %s around these tables (%v):\n%s", typesPage, strings.TrimSpace(tablesStart), tablesEnd, err, tables)
	}
	if *update {
		if err := os.WriteFile(typesPage, []byte(before+tablesStart+tables+tablesEnd+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(documented, tables); diff != "" {
		t.Errorf("%s is out of date; run this test with -update (-docs +seen):\n%s", typesPage, diff)
	}
}

// typeTable shows what new targets make of the types of one engine, or of two that are alike.
type typeTable struct {
	sources []string
	groups  []*typeGroup
	rest    *typeGroup // the one with the engine's text type
}

// typeGroup is the source types that get the same column on every engine.
type typeGroup struct {
	ddls    []string
	only    []string // those that only the second engine has, or that differ on it
	stored  []string // by target engine
	refused []bool
}

// add takes results by target engine and source type.
func (t *typeTable) add(from engine, results [][]result) {
	for i, c := range from.types {
		var stored []string
		for _, to := range results {
			stored = append(stored, storedName(c.ddl, to[i].stored))
		}
		at := slices.IndexFunc(t.groups, func(g *typeGroup) bool { return slices.Equal(g.stored, stored) })
		if at < 0 {
			at, t.groups = len(t.groups), append(t.groups, &typeGroup{stored: stored, refused: make([]bool, len(results))})
		}
		g := t.groups[at]
		if len(t.sources) == 0 {
			g.ddls = append(g.ddls, c.ddl)
		} else if !slices.Contains(g.ddls, c.ddl) {
			g.only = append(g.only, from.title+"'s `"+c.ddl+"`")
		}
		for j, to := range results {
			g.refused[j] = g.refused[j] || to[i].refused
		}
		if t.rest == nil && c.ddl == from.pick(asText) {
			t.rest = g
		}
	}
	t.sources = append(t.sources, from.title)
}

var shortNames = strings.NewReplacer(" without time zone", "", "timestamp with time zone", "timestamptz", "character varying", "varchar")

// storedName returns a created type as the docs give it. A size that is the source's becomes (p,s).
func storedName(source, stored string) string {
	stored = shortNames.Replace(strings.ToLower(stored))
	name, size, _ := strings.Cut(stored, "(")
	switch {
	case stored == "":
		return "no type"
	case strings.Contains(size, ",") && strings.HasSuffix(source, "("+size):
		return name + "(p,s)"
	case strings.HasSuffix(name, "int") && size != "1)": // MariaDB adds a display width
		_, sign, _ := strings.Cut(size, ")")
		return name + sign
	}
	return stored
}

func (t *typeTable) String() string {
	table := "| From " + strings.Join(t.sources, " or ") + " |"
	for _, to := range engines {
		table += " " + to.title + " |"
	}
	table += "\n|" + strings.Repeat("---|", len(engines)+1) + "\n"
	for _, g := range append(slices.DeleteFunc(slices.Clone(t.groups), func(g *typeGroup) bool { return g == t.rest }), t.rest) {
		label := "text, and every other type"
		if g != t.rest {
			label = g.label(t.groups)
		}
		table += "| " + label + " |"
		for i, stored := range g.stored {
			table += fmt.Sprintf(" `%s`", stored)
			if g.refused[i] {
				table += refusalMark
			}
			table += " |"
		}
		table += "\n"
	}
	return table
}

// label lists a group's types. One keeps its modifiers only if the same type is in another group too.
func (g *typeGroup) label(groups []*typeGroup) string {
	var names []string
	for _, ddl := range g.ddls {
		name := typeName(ddl)
		if slices.ContainsFunc(groups, func(o *typeGroup) bool {
			return o != g && slices.ContainsFunc(o.ddls, func(d string) bool { return typeName(d) == name })
		}) {
			name = ddl
		}
		name = "`" + name + "`"
		if words, ok := userTypes[ddl]; ok {
			name = words
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(append(names, g.only...), ", ")
}

// userTypes describes the types that have no name of the engine's.
var userTypes = map[string]string{
	"": "no type", "@mood": "an enum", "@mood[]": "an array of enums", "@price": "a domain over `numeric(12,2)`", "@pair": "a composite",
}
