// The nodes whose labels are exactly one of these sets.
MATCH (n)
WHERE any(wanted IN $label_sets WHERE
  size(wanted) = size(labels(n)) AND all(label IN wanted WHERE label IN labels(n)))
WITH n, labels(n) AS owners, null AS wanted
RETURN id(n), elementId(n), labels(n), {{>scalars(n, wanted, owners)}}
