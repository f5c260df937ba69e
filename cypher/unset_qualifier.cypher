{{>find_x}}
WITH x, $value AS value
WITH x, {{>typed_value}} AS value
WITH x, [item IN [] + x[$key] WHERE item <> value] AS rest,
  [mark IN x.kgc_accepted WHERE mark <> $mark] AS marks
SET x[$key] = CASE WHEN size(rest) > 0 OR $was_empty THEN rest END,
  x.kgc_accepted = CASE WHEN size(marks) > 0 THEN marks END
