UNWIND $rows AS id
MATCH ()-[edge]->() WHERE elementId(edge) = id AND {{>is_ours(edge)}}
DELETE edge
RETURN count(*)
