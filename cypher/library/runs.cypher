// The last writes, newest first. Parameter: $limit.
MATCH (run:KgcRun)
RETURN run.id AS run, run.status AS status, run.model AS model, run.started_at AS started_at,
  run.finished_at AS finished_at, run.written AS written, run.retired AS retired, run.skipped AS skipped
ORDER BY run.turn DESC
LIMIT toInteger($limit)
