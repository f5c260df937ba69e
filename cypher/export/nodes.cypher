// Each run of nodes in turn, as columns, with a row for each set of labels and keys.
UNWIND range(0, size($blocks) - 1) AS at
CALL (at) {
  MATCH (n) WHERE id(n) IN range($blocks[at][1], $blocks[at][2]) AND {{>export/n_in_scope}}
  WITH id(n) AS id, labels(n) AS owners, properties(n) AS x
  RETURN owners, keys(x) AS keys, collect(id) AS ids, collect(x) AS xs
}
RETURN at AS {{size}}, ids, owners, keys, {{>export/columns_of_xs}}, {{>export/xs_have_foreign_marks}}
