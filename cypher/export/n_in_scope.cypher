// A condition: the settings let the node n be read.
(($labels IS NULL AND $not_labels = []) OR (none(label IN labels(n) WHERE label IN $not_labels)
  AND ($labels IS NULL OR any(label IN labels(n) WHERE label IN $labels))))
