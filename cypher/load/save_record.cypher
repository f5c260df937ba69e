MERGE (record:KgcLoad {label: $record.label})
SET record += $record
