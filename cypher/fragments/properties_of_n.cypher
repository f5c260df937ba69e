// An expression: [key, value] for each property of n that is in `wanted`, or if that is null, for
// each that is not private to its labels `owners`. A value that is no string or integer comes as its
// text in a list. Lists and vectors are left out.
[key IN keys(n)
  WHERE coalesce(key IN wanted, NOT (key STARTS WITH 'kgc_' OR {{>fragments/key_is_private}}))
    AND NOT valueType(n[key]) STARTS WITH 'VECTOR' AND toStringOrNull(n[key]) IS NOT NULL
  | [key, CASE WHEN n[key] IS :: STRING | INTEGER THEN n[key] ELSE [toString(n[key])] END]]
