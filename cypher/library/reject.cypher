// Reject a suggestion for good. Parameters: $id, and $by, your name.
MATCH ()-[s:SUGGESTED {id: $id}]->()
WHERE s.status IN ['pending', 'conflict']
SET s.status = 'rejected', s.decided_by = $by, s.decided_at = datetime()
RETURN s.id AS id, s.text AS text, s.status AS status
