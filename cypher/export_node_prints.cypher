// What identifies each of some nodes: its key if it has one, and otherwise all its properties.
UNWIND $ids AS id
MATCH (n) WHERE id(n) = id
WITH n, CASE WHEN any(label IN labels(n) WHERE
  all(key IN $keys[label] WHERE n[key] IS :: STRING NOT NULL | INTEGER NOT NULL)
) THEN $wanted END AS wanted
RETURN collect([id(n), {{>properties_of_n}}])
