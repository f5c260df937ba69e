UNWIND $elements AS element
MATCH (n) WHERE elementId(n) = element
RETURN element, id(n)
