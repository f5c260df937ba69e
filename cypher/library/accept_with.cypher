// Accept a suggestion that needs the $key of its new node, or an exact $value in its range. Also takes $id and $by.
MATCH ()-[s:SUGGESTED {id: $id}]->()
WHERE s.status IN ['pending', 'conflict']
SET s.status = 'accepted', s.decided_by = $by, s.decided_at = datetime(),
  s.supplied_key = $key, s.supplied_value = toStringOrNull($value)
RETURN s.id AS id, s.text AS text, s.status AS status
