// A condition: the settings let the relationship x, out of n, be read.
($everything OR (NOT type(x) IN $not_types AND ($types IS NULL OR type(x) IN $types)
  AND {{>n_in_scope}}))
