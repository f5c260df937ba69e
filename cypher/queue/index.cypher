CREATE INDEX {{name}} IF NOT EXISTS FOR ()-[edge:{{type}}]-() ON (edge.{{key}})
