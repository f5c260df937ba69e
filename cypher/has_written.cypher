MATCH (run:KgcRun)
RETURN true LIMIT 1
