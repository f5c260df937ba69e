// The last column identifies a node: its key if it has one, and otherwise all its properties.
MATCH (n)
WHERE none(label IN labels(n) WHERE label STARTS WITH 'Kgc' OR label IN $excluded)
  AND ($included IS NULL OR any(label IN labels(n) WHERE label IN $included))
WITH n, n AS x, CASE WHEN any(label IN labels(n) WHERE
  all(key IN $keys[label] WHERE n[key] IS :: STRING NOT NULL | INTEGER NOT NULL)
) THEN $wanted END AS wanted
RETURN elementId(n), labels(n), {{>pairs_of_x}}, {{>properties_of_n}}
