// (@item) One of the values that `encode` gives, in its own type.
CASE
  WHEN NOT @item IS :: MAP NOT NULL THEN @item
  WHEN @item.type = 'DATE' THEN date(@item.value)
  // Neo4j 5 prints an offset with seconds, as in Paris until 1911, but parses one only by itself.
  WHEN @item.type = 'ZONED TIME' AND @item.value =~ '.+[+-]..:..:..'
    THEN time({time: localtime(left(@item.value, size(@item.value) - 9)), timezone: right(@item.value, 9)})
  WHEN @item.type = 'ZONED DATETIME' AND @item.value =~ '.+T.+[+-]..:..:..(\\[.+)?'
    THEN [@parts IN [split(replace(@item.value, ']', ''), '[')] | datetime({
      datetime: datetime({
        datetime: localdatetime(left(@parts[0], size(@parts[0]) - 9)), timezone: right(@parts[0], 9)
      }),
      timezone: coalesce(@parts[1], right(@parts[0], 9))
    })][0]
  WHEN @item.type = 'ZONED DATETIME' THEN datetime(@item.value)
  WHEN @item.type = 'LOCAL DATETIME' THEN localdatetime(@item.value)
  WHEN @item.type = 'ZONED TIME' THEN time(@item.value)
  WHEN @item.type = 'LOCAL TIME' THEN localtime(@item.value)
  WHEN @item.type = 'DURATION' THEN duration(@item.value)
  WHEN @item.type = 'POINT' THEN point(@item.value)
END
