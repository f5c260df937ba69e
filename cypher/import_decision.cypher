WITH $row AS row
MERGE (x:KgcDecision {id: row.stored.id})
SET x += row.stored, x.decided_at = datetime($at), x.suggested_at = datetime($suggested_at)
{{>set_properties_of_x}}
