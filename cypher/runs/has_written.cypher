MATCH (run:KgcRun) WHERE run.status <> 'import'
RETURN true LIMIT 1
