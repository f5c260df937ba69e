// Acceptances that were restored after a wipe, and whose facts have yet to be made again.
MATCH (decision:KgcDecision) WHERE decision.conflict IS NOT NULL AND decision.status = 'accepted'
WITH decision ORDER BY decision.decided_at, decision.id
RETURN {{>stored(decision)}}
