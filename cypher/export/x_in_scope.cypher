// A condition: the settings let the relationship x be read.
($everything OR (NOT type(x) IN $not_types AND ($types IS NULL OR type(x) IN $types)
  AND all(n IN [startNode(x)] WHERE {{>export/n_in_scope}})))
