package incremental

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/incremental/incremental/internal/run"
)

// Mermaid draws the graph of some models as the text of a Mermaid flowchart. Each model has
// the counts of its last run, and each arrow the columns that are followed. An input that
// none of them loads is drawn round.
func (r *Runner) Mermaid(ctx context.Context, models []Model) (string, error) {
	jobs, err := r.jobs(models, nil)
	var tables run.Tables
	if err == nil && len(jobs) > 0 {
		tables, err = jobs.Locate(ctx)
	}
	if err != nil {
		return "", exported(err)
	}
	lines := []string{"flowchart LR"}
	for i, m := range models {
		status, err := r.Status(ctx, m)
		if err != nil {
			return "", err
		}
		name := strings.Join(strings.Fields(fmt.Sprint(m.Target, " ", m.Name, " ", m.scopeKey())), " ")
		lines = append(lines, fmt.Sprintf(`m%d["%s<br/>%s"]`, i, mermaidText(name), lastCounts(status.LastRun)))
	}
	var outside []Table
	for i, m := range models {
		for k, in := range m.Follow {
			arrow := "-->"
			if len(in.On) > 0 {
				arrow += `|"` + mermaidText(strings.Join(in.On, ", ")) + `"|`
			}
			table := tables.Inputs[i][k]
			from := convert(tables.Loaders(table), func(n int) string { return fmt.Sprint("m", n) })
			if len(from) == 0 && !slices.Contains(outside, table) {
				lines, outside = append(lines, fmt.Sprintf(`t%d(["%s"])`, len(outside), mermaidText(in.Table.String()))), append(outside, table)
			}
			if len(from) == 0 {
				from = []string{fmt.Sprint("t", slices.Index(outside, table))}
			}
			lines = append(lines, fmt.Sprintf("%s %s m%d", strings.Join(from, " & "), arrow, i))
		}
	}
	return strings.Join(lines, "\n  ") + "\n", nil
}

func lastCounts(last *Report) string {
	switch {
	case last == nil:
		return "never run"
	case last.Error != "":
		return "failed"
	default:
		return last.Counts.String()
	}
}

// mermaidText spells as codes the characters that could end a label, or be read as markup.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" _.,=-", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
