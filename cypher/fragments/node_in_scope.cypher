// (@node) Whether the settings let it be read.
(($labels IS NULL AND $not_labels = []) OR (none(@label IN labels(@node) WHERE @label IN $not_labels)
  AND ($labels IS NULL OR any(@label IN labels(@node) WHERE @label IN $labels))))
