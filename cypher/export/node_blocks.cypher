MATCH (n) WHERE {{>node_in_scope(n)}}
{{>blocks(n)}}
