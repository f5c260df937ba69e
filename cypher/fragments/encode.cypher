// (@stored) A property as a list of JSON values, less NaN. Unless $whole, big ones are UNREAD.
[@item IN CASE
  WHEN valueType(@stored) STARTS WITH 'VECTOR'
    OR NOT $whole AND @stored IS :: LIST<FLOAT> AND size([] + @stored) > 8
    THEN [{type: 'UNREAD', value: 'an embedding'}]
  WHEN NOT $whole AND size([] + @stored) > 256 THEN [{type: 'UNREAD', value: 'a long list'}]
  ELSE coalesce([] + @stored, [])
END WHERE @item = @item | CASE
  WHEN @item IS :: STRING THEN CASE
    WHEN $whole OR size(@item) <= 1000 THEN @item ELSE {type: 'UNREAD', value: 'free text'}
  END
  WHEN @item IS :: INTEGER | FLOAT | BOOLEAN | MAP THEN @item
  WHEN @item IS :: POINT THEN {type: 'POINT', value: CASE
    WHEN @item.srid IN [4979, 9157] THEN {srid: @item.srid, x: @item.x, y: @item.y, z: @item.z}
    ELSE {srid: @item.srid, x: @item.x, y: @item.y}
  END}
  WHEN @item IS :: DATE | ZONED DATETIME | LOCAL DATETIME | ZONED TIME | LOCAL TIME | DURATION
    THEN {type: replace(valueType(@item), ' NOT NULL', ''), value: toString(@item)}
  // Such as a UUID, which no statement could write back that Neo4j 5 also accepts.
  ELSE {type: 'UNREAD', value: 'a value of type ' + replace(valueType(@item), ' NOT NULL', '')}
END]
