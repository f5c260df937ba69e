MATCH (n) WHERE elementId(n) = $element
WITH n, null AS wanted
RETURN labels(n), {{>properties_of_n}}
