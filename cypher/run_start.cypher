// Each write takes a turn later than all before it, even if the clock has gone back.
OPTIONAL MATCH (earlier:KgcRun)
WITH coalesce(max(earlier.turn), 0) + 1 AS next, datetime.realtime() AS now
MERGE (run:KgcRun {id: $run})
SET run.format = $format, run.type = $type, run.model = $model, run.status = 'writing',
  run.started_at = now,
  run.turn = CASE WHEN now.epochSeconds * 1000000 + now.microsecond > next
    THEN now.epochSeconds * 1000000 + now.microsecond ELSE next END
RETURN run.turn
