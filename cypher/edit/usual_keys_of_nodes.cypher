MATCH (node:{{type}}) WHERE node.kgc_id IS NULL
{{>usual_keys(node, key)}}
