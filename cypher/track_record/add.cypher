// The status 'import' marks a KgcRun node that is no run, and so is neither listed nor pruned.
MERGE (record:KgcRun {id: $id})
SET record.status = 'import', record.type = $type, record.format = $format, record.turn = 0,
  record.started_at = datetime(), record.outcomes = $outcomes
