MATCH ()-[edge]->() WHERE {{>edge_in_scope(edge)}}
{{>blocks(edge)}}
