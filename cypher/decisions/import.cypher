UNWIND $rows AS row
MERGE (x:KgcDecision {id: row.stored.id})
SET x += row.stored, x.decided_at = datetime(row.decided_at),
  x.suggested_at = datetime(row.suggested_at)
{{>fragments/set_properties_of_x}}
RETURN count(*)
