MATCH (record:KgcRun) WHERE record.outcomes IS :: LIST<STRING NOT NULL> NOT NULL
RETURN record.format, record.outcomes
