// The last write of one job, or its last complete one.
MATCH (run:KgcRun {type: $type})
WHERE run.scope IN $scopes AND run.turn IS NOT NULL AND (run.figures IS NOT NULL OR NOT $complete)
WITH run ORDER BY run.turn DESC LIMIT 1
RETURN run {.id, .status, .written, .skipped, .figures, .format}
