// How often suggestions were accepted, by relation and by tenths of confidence. Bulk decisions do not count, and a correction counts against.
CALL () {
  MATCH (s:KgcDecision) RETURN s.relation AS relation, s.kind AS kind, s.confidence AS confidence,
    CASE WHEN s.correction IS NULL THEN s.status ELSE 'rejected' END AS status, s.bulk AS bulk
  UNION ALL
  MATCH ()-[s:SUGGESTED]->() RETURN s.relation AS relation, s.kind AS kind, s.confidence AS confidence, s.status AS status, s.bulk AS bulk
}
WITH * WHERE status IN ['accepted', 'rejected'] AND NOT coalesce(bulk, false)
RETURN relation, kind, floor(confidence * 10) / 10 AS confidence_from, count(*) AS decided,
  avg(confidence) AS expected_rate, avg(CASE status WHEN 'accepted' THEN 1.0 ELSE 0.0 END) AS rate
ORDER BY relation, kind, confidence_from DESC
