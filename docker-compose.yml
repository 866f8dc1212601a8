# GEOQA_NEO4J_PASSWORD must be set, in the environment or in .env: 8 characters or more, and no slash.
services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${GEOQA_NEO4J_PASSWORD:?set it to a password of 8 characters or more, without a slash}
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_dbms_usage__report_enabled: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      # The image takes every other NEO4J_* variable for server configuration, so these two are set for this command alone.
      test: [CMD-SHELL, 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell "RETURN 1"']
      interval: 10s
      timeout: 10s
      retries: 6
      start_period: 60s

  geoqa:
    build: .
    restart: unless-stopped
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      GEOQA_NEO4J_URI: bolt://neo4j:7687
      GEOQA_NEO4J_PASSWORD: ${GEOQA_NEO4J_PASSWORD}
      # These are passed on where they are set.
      GEOQA_ADMIN_TOKEN:
      GEOQA_ASK_TOKEN:
      GEOQA_CORS_ORIGINS:
      GEOQA_KEEP_QUESTIONS:
      GEOQA_KEEP_QUESTIONS_DAYS:
      GEOQA_MAX_WAIT_SECONDS:
      GEOQA_LOG_FORMAT:
      GEOQA_ACCESS_LOG:
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - geoqa:/data
    stop_grace_period: 40s  # the service takes up to 30 s to finish its requests
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

volumes:
  neo4j:
  geoqa:
