MATCH (node) WHERE elementId(node) = $node
SET node:{{label}}, node.kgc_accepted = coalesce(node.kgc_accepted, []) + [$mark]
