# Set NEO4J_PASSWORD (8 characters or more), then run: docker compose up -d
services:
  neo4j:
    image: neo4j:5.26.30-community
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    # The image reads nearly every NEO4J_* variable as a setting: keep the client's out of here.
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to a password of 8 characters or more}"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
    volumes:
      - neo4j-data:/data

volumes:
  neo4j-data:
