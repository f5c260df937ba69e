// An expression: `value` in its own type, from the form that pairs_of_x gives.
CASE
  WHEN NOT value IS :: MAP NOT NULL THEN value
  WHEN value.type = 'DATE' THEN date(value.value)
  WHEN value.type = 'ZONED DATETIME' THEN datetime(value.value)
  WHEN value.type = 'LOCAL DATETIME' THEN localdatetime(value.value)
  WHEN value.type = 'ZONED TIME' THEN time(value.value)
  WHEN value.type = 'LOCAL TIME' THEN localtime(value.value)
  WHEN value.type = 'DURATION' THEN duration(value.value)
  WHEN value.type = 'POINT' THEN point(value.value)
END
