// Each run of relationships in turn, as columns, with a row for each type and set of keys.
// Our suggestions are only counted.
UNWIND range(0, size($blocks) - 1) AS at
CALL (at) {
  MATCH (n)-[edge]->(other)
  WHERE id(edge) IN range($blocks[at][1], $blocks[at][2]) AND {{>edge_in_scope(edge)}}
  WITH type(edge) AS type, id(n) AS head, id(other) AS tail, properties(edge) AS map
  RETURN type, keys(map) AS keys, collect(head) AS heads, collect(tail) AS tails, collect(map) AS maps
}
WITH *, [type] AS owners
RETURN at AS {{size}}, size(heads), CASE WHEN coalesce(maps[0].kgc_suggestion <> type, true)
  THEN [type, heads, tails, keys, {{>columns(maps, keys, owners)}}, {{>has_foreign_marks(maps, keys)}}] END
