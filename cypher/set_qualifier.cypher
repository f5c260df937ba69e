// The value goes at the end of a list, or stands alone.
{{>find_x}}
WITH x, $value AS value
WITH x, {{>typed_value}} AS value
SET x[$key] = CASE WHEN $is_list THEN coalesce(x[$key], []) + [value] ELSE value END,
  x.kgc_accepted = coalesce(x.kgc_accepted, []) + [$mark]
