// One run of nodes, as columns, with a row for each set of labels and keys.
UNWIND range($first, $last) AS id
MATCH (n) WHERE id(n) = id AND {{>n_in_scope}}
WITH id, labels(n) AS labels, properties(n) AS x
WITH labels, keys(x) AS keys, collect(id) AS ids, collect(x) AS xs
RETURN ids, labels, keys, {{>columns_of_xs}}
