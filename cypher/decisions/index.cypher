CREATE INDEX kgc_suggestions_decided IF NOT EXISTS FOR (d:KgcDecision) ON (d.id)
