// The last writes, newest first. Parameter: $limit.
MATCH (r:KgcRun)
RETURN r.id AS run, r.status AS status, r.model AS model, r.started_at AS started_at,
  r.finished_at AS finished_at, r.written AS written, r.retired AS retired, r.skipped AS skipped
ORDER BY r.turn DESC
LIMIT toInteger($limit)
