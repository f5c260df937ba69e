// The places of those of these nodes that are still what they were when they were looked up.
// A row has an element id, labels, and pairs of a key and a value.
UNWIND range(0, size($rows) - 1) AS at
WITH at, $rows[at] AS was
MATCH (n) WHERE elementId(n) = was[0] AND all(label IN was[1] WHERE label IN labels(n))
  AND all(pair IN was[2] WHERE n[pair[0]] = pair[1] OR [toStringOrNull(n[pair[0]])] = pair[1])
RETURN collect(at)
