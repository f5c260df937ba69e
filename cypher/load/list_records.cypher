MATCH (record:KgcLoad)
RETURN properties(record) ORDER BY record.label
