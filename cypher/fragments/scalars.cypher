// (@node, @keys, @owners) [key, value] for the keys, or if null, for all that are not private.
// Any but a string or integer comes as its text in a list. Lists and vectors are left out.
[@key IN keys(@node)
  WHERE coalesce(@key IN @keys, NOT (@key STARTS WITH 'kgc_' OR {{>key_is_private(@key, @owners)}}))
    AND NOT valueType(@node[@key]) STARTS WITH 'VECTOR' AND toStringOrNull(@node[@key]) IS NOT NULL
  | [@key, CASE WHEN @node[@key] IS :: STRING | INTEGER THEN @node[@key] ELSE [toString(@node[@key])] END]]
