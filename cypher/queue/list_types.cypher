// The types that our suggestions have been written under.
MATCH (run:KgcRun)
RETURN DISTINCT run.type
