// Each run of relationships in turn, as columns, with a row for each type and set of keys.
// Our suggestions are only counted.
UNWIND range(0, size($blocks) - 1) AS at
CALL (at) {
  MATCH (n)-[x]->(other) WHERE id(x) IN range($blocks[at][1], $blocks[at][2]) AND {{>export/x_in_scope}}
  WITH type(x) AS type, id(n) AS head, id(other) AS tail, properties(x) AS x
  RETURN type, keys(x) AS keys, collect(head) AS heads, collect(tail) AS tails, collect(x) AS xs
}
WITH *, [type] AS owners
RETURN at AS {{size}}, size(heads), CASE WHEN coalesce(xs[0].kgc_suggestion <> type, true)
  THEN [type, heads, tails, keys, {{>export/columns_of_xs}}, {{>export/xs_have_foreign_marks}}] END
