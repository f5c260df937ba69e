// The last runs, newest first. Parameter: $limit.
MATCH (r:KgcRun) WHERE r.status <> 'import'
RETURN r.id AS run, r.status AS status, r.model AS model, r.started_at AS started_at,
  r.finished_at AS finished_at, r.written AS written, r.retired AS retired, r.skipped AS skipped,
  r.error AS error
ORDER BY r.started_at DESC
LIMIT toInteger($limit)
