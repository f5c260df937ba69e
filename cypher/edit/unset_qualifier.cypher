{{>find(target)}}
WITH target, $edit.value AS value
WITH target, {{>decode(value)}} AS value
WITH target, [item IN [] + target[$edit.key] WHERE item <> value] AS rest,
  [mark IN target.kgc_accepted WHERE mark <> $edit.mark] AS marks
SET target[$edit.key] = CASE WHEN size(rest) > 0 OR $edit.was_empty THEN rest END,
  target.kgc_accepted = CASE WHEN size(marks) > 0 THEN marks END
