CREATE (:KgcRun {id: 'import', status: 'import', type: $type, format: $format, turn: 0,
  started_at: datetime()})
