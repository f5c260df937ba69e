MERGE (run:KgcRun {id: $record.id})
SET run += $record
SET run.started_at = datetime($record.started_at), run.finished_at = datetime($record.finished_at)
