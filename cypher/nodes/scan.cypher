// The nodes with any of these labels, and if $bare, those with none.
MATCH (n) WHERE any(label IN labels(n) WHERE label IN $labels) OR ($bare AND labels(n) = [])
WITH n, labels(n) AS owners, null AS wanted
RETURN elementId(n), owners, {{>scalars(n, wanted, owners)}}
