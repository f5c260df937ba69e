MATCH (run:KgcRun) WHERE run.backup IS NOT NULL
RETURN run.backup
