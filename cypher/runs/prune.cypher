// Keep the newest runs, and each job's last write and last complete write, however old.
MATCH (run:KgcRun) WHERE run.status <> 'import'
WITH run ORDER BY run.started_at DESC SKIP $kept
WITH run WHERE run.turn IS NULL OR EXISTS {
  MATCH (later:KgcRun {type: run.type}) WHERE later.turn > run.turn
    AND coalesce(later.scope = run.scope, true) AND (later.figures IS NOT NULL OR run.figures IS NULL)
}
DELETE run
