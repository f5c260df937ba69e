UNWIND $rows AS row
MATCH (decision:KgcDecision {id: row[0]}) WHERE decision.conflict <> row[1]
SET decision.conflict = row[1]
RETURN count(*)
