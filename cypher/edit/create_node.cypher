WITH $row AS row
CREATE (node:{{label}})
SET node = $provenance, node.kgc_accepted_at = coalesce(datetime($at), datetime())
{{>set_properties(node, row)}}
RETURN elementId(node)
