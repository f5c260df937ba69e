MATCH ()-[edge]->() WHERE elementId(edge) = $edge
SET edge.status = $status, edge.conflict = $conflict
WITH edge WHERE edge.status = 'pending'
REMOVE edge.decided_by, edge.decided_at, edge.supplied_key, edge.supplied_value, edge.supplied_properties
