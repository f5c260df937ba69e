// An expression: [key, value] for each property of n that is in `wanted`, or all if that is null.
// A value that is no string or integer comes as its text in a list. Lists are left out.
[key IN keys(n)
  WHERE coalesce(key IN wanted, NOT key STARTS WITH 'kgc_') AND toStringOrNull(n[key]) IS NOT NULL
  | [key, CASE WHEN n[key] IS :: STRING | INTEGER THEN n[key] ELSE [toString(n[key])] END]]
