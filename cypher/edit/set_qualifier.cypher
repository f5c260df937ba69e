// The value goes at the end of a list, or stands alone.
{{>find(target)}}
WITH target, $edit.value AS value
WITH target, {{>decode(value)}} AS value
SET target[$edit.key] =
  CASE WHEN $is_list THEN coalesce(target[$edit.key], []) + [value] ELSE value END,
  target.kgc_accepted = coalesce(target.kgc_accepted, []) + [$edit.mark]
