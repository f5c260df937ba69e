// (@maps, @keys, @owners) [key, column] for each key, less ours and private ones not $named.
// Plain values of one type come as they are, which is far faster. Otherwise each cell is a list.
// A long text is no value, and only its start comes, to be read as words.
[@key IN @keys WHERE NOT @key STARTS WITH 'kgc_'
  AND (NOT {{>key_is_private(@key, @owners)}} OR any(@owner IN @owners WHERE @key IN $named[@owner]))
  | [@key, [@column IN [[@map IN @maps | @map[@key]]] | CASE
    WHEN @column IS :: LIST<INTEGER NOT NULL> | LIST<FLOAT NOT NULL> | LIST<BOOLEAN NOT NULL>
      THEN @column
    WHEN @column IS :: LIST<STRING NOT NULL> THEN CASE
      WHEN $whole OR all(@text IN @column WHERE size(@text) <= 1000) THEN @column
      ELSE [@text IN @column | [CASE WHEN size(@text) <= 1000 THEN @text
        ELSE {type: 'UNREAD', value: 'free text', words: left(@text, $longest_text)} END]]
    END
    ELSE [@stored IN @column | {{>encode(@stored)}}]
  END][0]]]
