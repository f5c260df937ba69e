MATCH (n:{{label}})
WHERE n.{{key}} IN $values
WITH n, $wanted AS wanted
RETURN elementId(n), labels(n), {{>properties_of_n}}
