// One suggestion in full. Parameter: $id.
MATCH (head)-[s:SUGGESTED {id: $id}]->(tail)
RETURN head, s, tail
