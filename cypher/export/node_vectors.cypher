// Some nodes' vectors under one key, which is known to be readable on them.
UNWIND $ids AS id
MATCH (n) WHERE id(n) = id
RETURN id, n[$key]
