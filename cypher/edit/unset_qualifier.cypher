{{>edit/find_x}}
WITH x, $edit.value AS value
WITH x, {{>fragments/typed_value}} AS value
WITH x, [item IN [] + x[$edit.key] WHERE item <> value] AS rest,
  [mark IN x.kgc_accepted WHERE mark <> $edit.mark] AS marks
SET x[$edit.key] = CASE WHEN size(rest) > 0 OR $edit.was_empty THEN rest END,
  x.kgc_accepted = CASE WHEN size(marks) > 0 THEN marks END
