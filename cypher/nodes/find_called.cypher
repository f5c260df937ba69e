// Up to two nodes with these labels that have the text in one of the properties $sought.
MATCH (n) WHERE all(label IN $labels WHERE label IN labels(n))
  AND any(key IN $sought WHERE toStringOrNull(n[key]) = $text)
RETURN elementId(n), [key IN $keys | n[key]] LIMIT 2
