// Those of these nodes that are still what they were when they were looked up.
UNWIND $rows AS was
MATCH (n) WHERE elementId(n) = was.element
  AND all(label IN was.labels WHERE label IN labels(n))
  AND all(pair IN was.properties WHERE n[pair[0]] = pair[1] OR [toStringOrNull(n[pair[0]])] = pair[1])
RETURN was.term, was.element
