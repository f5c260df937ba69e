// An expression: `value` in its own type, from the form that pairs_of_x gives.
CASE
  WHEN NOT value IS :: MAP NOT NULL THEN value
  WHEN value.type = 'DATE' THEN date(value.value)
  // Neo4j 5 prints an offset with seconds, as in Paris until 1911, but parses one only by itself.
  WHEN value.type = 'ZONED TIME' AND value.value =~ '.+[+-]..:..:..'
    THEN time({time: localtime(left(value.value, size(value.value) - 9)), timezone: right(value.value, 9)})
  WHEN value.type = 'ZONED DATETIME' AND value.value =~ '.+T.+[+-]..:..:..(\\[.+)?'
    THEN [parts IN [split(replace(value.value, ']', ''), '[')] | datetime({
      datetime: datetime({
        datetime: localdatetime(left(parts[0], size(parts[0]) - 9)), timezone: right(parts[0], 9)
      }),
      timezone: coalesce(parts[1], right(parts[0], 9))
    })][0]
  WHEN value.type = 'ZONED DATETIME' THEN datetime(value.value)
  WHEN value.type = 'LOCAL DATETIME' THEN localdatetime(value.value)
  WHEN value.type = 'ZONED TIME' THEN time(value.value)
  WHEN value.type = 'LOCAL TIME' THEN localtime(value.value)
  WHEN value.type = 'DURATION' THEN duration(value.value)
  WHEN value.type = 'POINT' THEN point(value.value)
END
