// Each write takes a turn later than all before it, even if the clock has gone back.
OPTIONAL MATCH (earlier:KgcRun)
WITH coalesce(max(earlier.turn), 0) + 1 AS next, datetime.realtime() AS now
MERGE (run:KgcRun {id: $run})
SET run.started_at = CASE run.status WHEN 'running' THEN run.started_at ELSE now END
SET run += $record, run.status = 'writing', run.finished_at = null, run.error = null,
  run.turn = CASE WHEN now.epochSeconds * 1000000 + now.microsecond > next
    THEN now.epochSeconds * 1000000 + now.microsecond ELSE next END
RETURN run.turn
