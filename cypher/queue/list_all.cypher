// Our edges of every type, and whether each is pending.
MATCH ()-[edge]->() WHERE {{>is_ours(edge)}}
RETURN elementId(edge), coalesce(edge.status = 'pending', false)
