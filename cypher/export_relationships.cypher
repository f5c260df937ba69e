// One run of relationships, as columns, with a row for each type and set of keys.
// Our suggestions are only counted.
UNWIND range($first, $last) AS id
MATCH (n)-[x]->(other) WHERE id(x) = id AND {{>x_in_scope}}
WITH type(x) AS type, id(n) AS head, id(other) AS tail, properties(x) AS x
WITH type, keys(x) AS keys, collect(head) AS heads, collect(tail) AS tails, collect(x) AS xs
RETURN size(heads), CASE WHEN coalesce(xs[0].kgc_suggestion <> type, true)
  THEN [type, heads, tails, {{>columns_of_xs}}] END
