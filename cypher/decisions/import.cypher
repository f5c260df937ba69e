UNWIND $rows AS row
MERGE (decision:KgcDecision {id: row.stored.id})
SET decision += row.stored, decision.decided_at = datetime(row.decided_at),
  decision.suggested_at = datetime(row.suggested_at)
{{>set_properties(decision, row)}}
RETURN count(*)
