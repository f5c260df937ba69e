// Newest first.
MATCH (run:KgcRun) WHERE run.status <> 'import'
WITH run ORDER BY run.started_at DESC
RETURN run {.*, started_at: toString(run.started_at), finished_at: toString(run.finished_at)}
