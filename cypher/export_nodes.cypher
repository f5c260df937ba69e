// Of a node with a unique key, only keys and names are read. Of any other, all properties.
MATCH (n)
WHERE none(label IN labels(n) WHERE label STARTS WITH 'Kgc')
  AND ($labels IS NULL OR any(label IN labels(n) WHERE label IN $labels))
WITH n, CASE WHEN any(label IN labels(n) WHERE
  all(key IN $keys[label] WHERE n[key] IS :: STRING NOT NULL | INTEGER NOT NULL)
) THEN $wanted END AS wanted
RETURN elementId(n), labels(n), {{>properties_of_n}}
