MATCH (run:KgcRun {id: $run})
SET run += $counts, run.status = 'complete', run.finished_at = datetime()
