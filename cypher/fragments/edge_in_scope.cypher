// (@edge) Whether the settings let it be read.
($everything OR (NOT type(@edge) IN $not_types AND ($types IS NULL OR type(@edge) IN $types)
  AND all(@head IN [startNode(@edge)] WHERE {{>node_in_scope(@head)}})))
