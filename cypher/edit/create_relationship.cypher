WITH $row AS row
MATCH (a) WHERE elementId(a) = row.start
MATCH (b) WHERE elementId(b) = row.end
CREATE (a)-[x:{{type}}]->(b)
SET x = $provenance, x.kgc_accepted_at = coalesce(datetime($at), datetime())
{{>fragments/set_properties_of_x}}
RETURN elementId(x)
