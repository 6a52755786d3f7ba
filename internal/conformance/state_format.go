package conformance

import "github.com/incremental/incremental"

func newerStateFormatIsRefused(e *env) {
	m := latest(e, "s", row{1, "a"})
	e.load(m)
	e.replace("s", row{1, "b"})
	e.exec(`UPDATE {_incremental_state} SET "format" = "format" + 1 WHERE TRUE`)
	state, history := e.rows(stateTable), e.rows(historyTable)
	_ = e.failure(m, incremental.ErrFormat, "upgrade")
	_ = e.failure(m, incremental.ErrFormat, "upgrade", incremental.FullRefresh())
	equal(e, "the state", e.rows(stateTable), state)
	equal(e, "the history", e.rows(historyTable), history)
}
