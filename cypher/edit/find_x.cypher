// A clause: x is the node $node or the relationship $relationship, if that exists.
UNWIND COLLECT { MATCH (n) WHERE elementId(n) = $node RETURN n }
  + COLLECT { MATCH ()-[r]->() WHERE elementId(r) = $relationship RETURN r } AS x
