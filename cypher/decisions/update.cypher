// Unless it was undone and made again since it was read.
UNWIND $rows AS row
MATCH (decision:KgcDecision {id: row.id}) WHERE decision.kgc_change = row.change
SET decision += row.stored
{{>set_properties(decision, row)}}
RETURN count(*)
