package strategy

import (
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
)

// past is SCD2's [Current.Past]. It replays the batch as a load would, and lists the keys
// whose versions that load would change, or is not allowed to. Stored events take part in
// the replay, so a version that the batch lacks is no difference.
func (s SCD2) past(l Load) ([]Step, string, error) {
	if err := checkClassify(s, l); err != nil {
		return nil, "", err
	}
	l.Unfilled = nil // a column that waits for a backfill differs like any other
	h, err := s.resolve(l)
	if err != nil {
		return nil, "", err
	}
	steps, table := h.replay()
	conflicts := dialect.And(Is(revision.Rejected, revision.Stale), colFault.Is(0))
	return steps, sqlb.Select{
		Items: l.SQL.Refs("s", h.key), From: table + " AS s",
		Where: []string{dialect.Or(toInsertVersion, h.toUpdateVersion(), h.toDeleteVersion(), conflicts)},
	}.Relation(l.SQL), nil
}
