package simulation

// Selector says which rows a run reads.
type Selector int

// The selectors. Windows bound what each is named for.
const (
	Everything       Selector = iota // with no window
	Revisions                        // every row
	Arrivals                         // from a mark
	AffectedDays                     // the days of the keys that have arrived since a mark
	MissingDays                      // those that were not over when they were last read
	ChangedPartition                 // days with another latest arrival or number of rows
)

// Daily reports whether windows are in days, and a run may commit several times.
func (s Selector) Daily() bool { return s == MissingDays || s == ChangedPartition }

type progress struct {
	mark       int // 0 if there is none
	done       map[int]bool
	partitions map[int]partition
}

type partition struct{ latest, rows int }

// choose returns the condition on the rows that a run reads, and notes its progress.
func (w *World) choose(window *Window, fresh bool) func(Row) bool {
	switch w.Selector {
	case Revisions:
		return func(r Row) bool { return window == nil || window.has(r.Rev) }
	case Arrivals:
		return w.arrivals(window, w.Source())
	case AffectedDays:
		return w.affectedDays(window)
	case MissingDays:
		return w.missingDays(window)
	case ChangedPartition:
		return w.changedPartitions(window, fresh)
	default:
		return func(Row) bool { return true }
	}
}

func (w *World) arrivals(window *Window, rows []Row) func(Row) bool {
	if window != nil {
		return func(r Row) bool { return window.has(r.Seq) }
	}
	from := w.progress.mark - Lookback
	for _, r := range rows {
		w.progress.mark = max(w.progress.mark, r.Seq)
	}
	return func(r Row) bool { return r.Seq >= from }
}

func (w *World) affectedDays(window *Window) func(Row) bool {
	all := window == nil && w.progress.mark == 0
	keys, days := map[int]bool{}, map[int]bool{}
	for _, r := range where(w.Log, w.arrivals(window, w.Log)) {
		keys[r.ID], w.visited[[2]int{r.ID, r.Day}] = true, true
	}
	for visit := range w.visited {
		if keys[visit[0]] {
			days[visit[1]] = true
		}
	}
	return func(r Row) bool { return all || days[r.Day] }
}

func (w *World) missingDays(window *Window) func(Row) bool {
	days := map[int]bool{}
	if window != nil {
		for day := window.From; day < window.To; day++ {
			days[day] = true
		}
	}
	for day := 0; window == nil && day <= w.Today; day++ {
		for back := 0; back <= Lookback && !w.progress.done[day]; back++ {
			days[day-back] = true
		}
	}
	if w.progress.done == nil {
		w.progress.done = map[int]bool{}
	}
	for day := range days {
		w.progress.done[day] = day < w.Today
	}
	return func(r Row) bool { return days[r.Day] }
}

func (w *World) changedPartitions(window *Window, fresh bool) func(Row) bool {
	if window != nil {
		return func(r Row) bool { return window.has(r.Day) }
	}
	found := map[int]partition{}
	for _, r := range w.Source() {
		found[r.Day] = partition{max(found[r.Day].latest, r.Seq), found[r.Day].rows + 1}
	}
	if w.progress.partitions == nil {
		w.progress.partitions = map[int]partition{}
	}
	days := map[int]bool{}
	for day, now := range found {
		days[day], w.progress.partitions[day] = w.progress.partitions[day] != now, now
	}
	return func(r Row) bool { return fresh || days[r.Day] }
}
