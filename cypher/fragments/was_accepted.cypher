// (@element) Whether it was made for $id or, given $start, has a mark that starts so.
CASE WHEN $start IS NULL THEN @element.kgc_id = $id
  ELSE any(@mark IN {{>marks(@element)}} WHERE @mark STARTS WITH $start) END
