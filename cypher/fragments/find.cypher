// (@target) A clause that binds it to $node or $relationship, if that exists.
UNWIND COLLECT { MATCH (@node) WHERE elementId(@node) = $node RETURN @node }
  + COLLECT { MATCH ()-[@edge]->() WHERE elementId(@edge) = $relationship RETURN @edge } AS @target
