// Unless it was undone and made again since it was read.
UNWIND $rows AS row
MATCH (x:KgcDecision {id: row.id}) WHERE x.kgc_change = row.change
SET x += row.stored
{{>fragments/set_properties_of_x}}
RETURN count(*)
