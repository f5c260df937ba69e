// An expression: what we stored on a suggestion or a decision s, in types that JSON has.
s {.id, .kind, .text, .relation, .confidence, .reasons, .status, .key, .model, .run, .decided_by,
  .bulk, .supplied_key, .supplied_value, .kgc_format, .kgc_suggestion, .kgc_spec, .kgc_value,
  .kgc_qualifiers, .kgc_change, .kgc_start, .kgc_end,
  suggested_at: toString(s.suggested_at), decided_at: toStringOrNull(s.decided_at)}
