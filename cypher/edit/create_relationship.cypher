WITH $row AS row
MATCH (a) WHERE elementId(a) = row.start
MATCH (b) WHERE elementId(b) = row.end
CREATE (a)-[edge:{{type}}]->(b)
SET edge = $provenance, edge.kgc_accepted_at = coalesce(datetime($at), datetime())
{{>set_properties(edge, row)}}
RETURN elementId(edge)
