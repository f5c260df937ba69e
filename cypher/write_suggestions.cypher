// Returns what became of each row whose two ends are still the nodes that were looked up.
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.head.element
MATCH (b) WHERE elementId(b) = row.tail.element
WITH row, a, b
WHERE all(side IN [{node: a, was: row.head}, {node: b, was: row.tail}] WHERE
  all(label IN side.was.labels WHERE label IN labels(side.node))
  AND all(pair IN side.was.properties WHERE
    side.node[pair[0]] = pair[1] OR [toStringOrNull(side.node[pair[0]])] = pair[1]))
WITH row, a, b, row.properties AS new,
  COLLECT {
    MATCH (a)-[r]->(b) WHERE type(r) = row.properties.relation
    RETURN {{>qualifiers_of_r}}
  } AS statements
WITH row, a, b, new, CASE
  WHEN EXISTS {
    MATCH (a)-[s:{{type}}]-(b)
    WHERE coalesce(s.status <> 'pending', true) AND s.kind = new.kind
      AND (startNode(s) = a AND s.relation = new.relation OR startNode(s) = b AND s.relation = row.mirror)
      AND (new.kind = 'fact' OR s.key = new.key AND s.kgc_value = new.kgc_value)
  } THEN 'decided'
  WHEN new.kind = 'fact' THEN CASE WHEN size(statements) > 0 THEN 'exists' ELSE 'written' END
  WHEN any(pairs IN statements WHERE [new.key, row.value] IN pairs) THEN 'exists'
  WHEN none(pairs IN statements WHERE size(pairs) = size(row.statement)
    AND all(pair IN row.statement WHERE pair IN pairs)) THEN 'statement_changed'
  ELSE 'written'
END AS outcome
CALL (row, a, b, new, outcome) {
  WITH * WHERE outcome = 'written'
  MERGE (a)-[s:{{type}} {id: new.id, kgc_suggestion: $type}]->(b)
  ON CREATE SET s.status = 'pending', s.kgc_turn = $turn
  // Writing takes the edge's lock, so a decision made just before is seen below.
  ON MATCH SET s.kgc_suggestion = $type
  WITH * WHERE s.status = 'pending' AND s.kgc_turn <= $turn
  SET s += new, s.kgc_turn = $turn, s.suggested_at = datetime(), s.value = CASE
    WHEN NOT row.value IS :: MAP NOT NULL THEN row.value
    WHEN row.value.type = 'DATE' THEN date(row.value.value)
    WHEN row.value.type = 'ZONED DATETIME' THEN datetime(row.value.value)
    WHEN row.value.type = 'LOCAL DATETIME' THEN localdatetime(row.value.value)
    WHEN row.value.type = 'ZONED TIME' THEN time(row.value.value)
    WHEN row.value.type = 'LOCAL TIME' THEN localtime(row.value.value)
    WHEN row.value.type = 'DURATION' THEN duration(row.value.value)
    WHEN row.value.type = 'POINT' THEN point(row.value.value)
  END
}
RETURN collect(outcome)
