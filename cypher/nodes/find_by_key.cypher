// Each match, with its values of $keys.
MATCH (n:{{label}})
WHERE n.{{key}} IN $values
RETURN collect([elementId(n), [key IN $keys |
  CASE WHEN n[key] IS :: STRING NOT NULL | INTEGER NOT NULL THEN n[key] ELSE false END]])
