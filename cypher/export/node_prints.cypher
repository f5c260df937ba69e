// What identifies each of some nodes: its key if it has one, and otherwise all that may be read.
UNWIND $ids AS id
MATCH (n) WHERE id(n) = id
WITH n, labels(n) AS owners, [label IN labels(n) WHERE
  all(key IN $keys[label] WHERE n[key] IS :: STRING NOT NULL | INTEGER NOT NULL) | $keys[label]] AS own
WITH n, owners, CASE WHEN own <> [] THEN reduce(keys = [], each IN own | keys + each) END AS wanted
RETURN collect([id(n), {{>scalars(n, wanted, owners)}}])
