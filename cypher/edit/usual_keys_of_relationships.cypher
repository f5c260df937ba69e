MATCH ()-[edge:{{type}}]->() WHERE edge.kgc_id IS NULL
{{>usual_keys(edge, key)}}
