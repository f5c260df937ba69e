// Like the record of an import, this is no run, and is never pruned.
CREATE (run:KgcRun {id: 'backup', status: 'import', type: $type, format: $format, turn: 0,
  started_at: datetime(), backup: randomUUID()})
RETURN run.backup
