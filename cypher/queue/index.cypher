CREATE INDEX {{name}} IF NOT EXISTS FOR ()-[s:{{type}}]-() ON (s.{{key}})
