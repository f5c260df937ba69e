MATCH (run:KgcRun)
DELETE run
RETURN count(*)
