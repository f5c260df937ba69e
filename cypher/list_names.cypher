RETURN COLLECT { CALL db.labels() YIELD label WHERE NOT label STARTS WITH 'Kgc' RETURN label },
  COLLECT { CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType },
  COLLECT { CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey }
