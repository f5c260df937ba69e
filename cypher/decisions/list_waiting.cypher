// Acceptances that were restored after a wipe, and whose facts have yet to be made again.
MATCH (s:KgcDecision) WHERE s.conflict IS NOT NULL AND s.status = 'accepted'
WITH s ORDER BY s.decided_at, s.id
RETURN {{>fragments/stored_s}}
