// The value goes at the end of a list, or stands alone.
{{>edit/find_x}}
WITH x, $edit.value AS value
WITH x, {{>fragments/typed_value}} AS value
SET x[$edit.key] = CASE WHEN $is_list THEN coalesce(x[$edit.key], []) + [value] ELSE value END,
  x.kgc_accepted = coalesce(x.kgc_accepted, []) + [$edit.mark]
