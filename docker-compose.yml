# Set NEO4J_PASSWORD (8 characters or more, with no /), then run: docker compose up -d
services:
  # Neo4j's image would refuse such a password too, but it would print it in its log.
  check-password:
    image: neo4j:5.26.30-community
    network_mode: none
    environment:
      PASSWORD: "${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to a password of 8 characters or more}"
    entrypoint:
      - sh
      - -c
      - >-
        case "$$PASSWORD" in */*) ;; ????????*) exit 0 ;; esac;
        echo "NEO4J_PASSWORD needs 8 characters or more, and no slash." >&2; exit 1

  neo4j:
    image: neo4j:5.26.30-community
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    # The image reads nearly every NEO4J_* variable as a setting: keep the client's out of here.
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD}"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
    volumes:
      - neo4j-data:/data
    depends_on:
      check-password:
        condition: service_completed_successfully
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--spider", "http://localhost:7474"]
      interval: 10s
      start_period: 2m
    restart: unless-stopped

  kgcomplete:
    build: .
    command: ["schedule"]
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: "${NEO4J_PASSWORD}"
      KGCOMPLETE_CRON: "${KGCOMPLETE_CRON:-30 3 * * *}"
      KGCOMPLETE_TIMEZONE: "${KGCOMPLETE_TIMEZONE:-UTC}"
      KGCOMPLETE_LOG_FORMAT: json
      KGCOMPLETE_METRICS_FILE: /metrics/kgcomplete.prom
    volumes:
      - kgcomplete-state:/state
      # Only its owner can read /state. Mount this one in the node exporter.
      - kgcomplete-metrics:/metrics
    depends_on:
      neo4j:
        condition: service_healthy
    healthcheck:
      test: ["CMD", "kgcomplete", "status"]
      interval: 5m
    init: true
    cap_drop: [ALL]
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  neo4j-data:
  kgcomplete-state:
  kgcomplete-metrics:
