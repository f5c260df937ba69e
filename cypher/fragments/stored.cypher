// (@record) What we stored on a suggestion or a decision, in JSON's types.
@record {.id, .kind, .text, .relation, .confidence, .basis, .reasons, .status, .key, .model, .run,
  .decided_by, .bulk, .correction, .conflict, .supplied_key, .supplied_value, .supplied_properties,
  .kgc_format, .kgc_suggestion, .kgc_spec, .kgc_value, .kgc_qualifiers, .kgc_change, .kgc_start,
  .kgc_end, .kgc_nodes, .kgc_privacy, .kgc_pin, .kgc_written_on, .kgc_present_id, .kgc_first_id,
  suggested_at: toStringOrNull(@record.suggested_at), decided_at: toStringOrNull(@record.decided_at)}
