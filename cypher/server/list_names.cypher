// The user's labels, and every relationship type and property key.
RETURN COLLECT {
    CALL db.labels() YIELD label
    WHERE NOT label IN ['KgcRun', 'KgcLease', 'KgcDecision', 'KgcLoad'] RETURN label
  },
  COLLECT { CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType },
  COLLECT { CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey }
