// Accepted suggestions that a sync could not carry out, and why.
MATCH ()-[s:SUGGESTED {status: 'conflict'}]->()
RETURN s.id AS id, s.text AS text, s.conflict AS conflict, s.decided_by AS decided_by
ORDER BY s.decided_at
