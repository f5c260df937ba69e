// Accept a suggestion; the next sync carries that out. Parameters: $id, and $by, your name.
MATCH ()-[s:SUGGESTED {id: $id}]->()
WHERE s.status IN ['pending', 'conflict']
SET s.status = 'accepted', s.decided_by = $by, s.decided_at = datetime()
RETURN s.id AS id, s.text AS text, s.status AS status
