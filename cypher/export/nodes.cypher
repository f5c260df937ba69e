// Each run of nodes in turn, as columns, with a row for each set of labels and keys.
UNWIND range(0, size($blocks) - 1) AS at
CALL (at) {
  MATCH (n) WHERE id(n) IN range($blocks[at][1], $blocks[at][2]) AND {{>node_in_scope(n)}}
  WITH id(n) AS id, labels(n) AS owners, properties(n) AS map
  RETURN owners, keys(map) AS keys, collect(id) AS ids, collect(map) AS maps
}
RETURN at AS {{size}}, ids, owners, keys, {{>columns(maps, keys, owners)}}, {{>has_foreign_marks(maps, keys)}}
