# Story Forest on one machine: `docker compose up -d`. Every port is on loopback.
# The passwords of Redis, Kafka and Grafana are made at the first start, by the service `secrets`.
# The variables are optional, and may be in a file named .env. docs/operations.md explains them.
name: storyforest

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-storyforest: &storyforest
  <<: *service
  build:
    context: .
    dockerfile: deploy/Dockerfile
    target: cpu
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s
  volumes: [&redis-secret "redis-secret:/secrets/redis:ro", &kafka-secret "kafka-secret:/secrets/kafka:ro"]
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}

x-after-secrets: &after-secrets
  secrets: {condition: service_completed_successfully}

# Compose restarts the services that have this variable when it changes.
x-own-password: &own-password
  STORYFOREST_STORE_PASSWORD: ${STORYFOREST_STORE_PASSWORD:-}

x-settings: &settings
  <<: *own-password
  STORYFOREST_STORE: redis://redis:6379
  STORYFOREST_STORE_PASSWORD_FILE: /secrets/redis/password
  STORYFOREST_KAFKA: kafka:19092
  STORYFOREST_KAFKA_USERNAME: storyforest
  STORYFOREST_KAFKA_PASSWORD_FILE: /secrets/kafka/password
  STORYFOREST_LOG_FORMAT: json
  STORYFOREST_PROFILE: ${STORYFOREST_PROFILE:-}

x-monitor: &monitor
  STORYFOREST_MONITOR_HOST: 0.0.0.0
  STORYFOREST_MONITOR_PORT: "9310"

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 2m

x-worker-check: &worker-check
  <<: *checks
  test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9310/readyz')"]

services:
  secrets:
    image: redis:7.2 # For its shell; it is here anyway.
    entrypoint: [sh, /secrets.sh, /secrets]
    network_mode: none
    environment: *own-password
    volumes:
      - ./deploy/secrets.sh:/secrets.sh:ro
      - redis-secret:/secrets/redis
      - kafka-secret:/secrets/kafka
      - grafana-secret:/secrets/grafana

  kafka:
    <<: *service
    image: apache/kafka:4.0.2
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:SASL_PLAINTEXT,HOST:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_OPTS: -Djava.security.auth.login.config=/secrets/kafka/jaas.conf
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "4"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # No replica covers for this broker, so it acknowledges only what is on its disk.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data", *kafka-secret]
    depends_on: *after-secrets
    healthcheck:
      <<: *checks
      interval: 20s
      test:
        - CMD
        - /opt/kafka/bin/kafka-broker-api-versions.sh
        - --command-config
        - /secrets/kafka/client.properties
        - --bootstrap-server
        - kafka:19092

  redis:
    <<: *service
    image: redis:7.2
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
      - --maxmemory
      - ${REDIS_MAXMEMORY:-4gb}
      - --maxmemory-policy
      - noeviction
      - --include
      - /secrets/redis/redis.conf
    environment: *own-password
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data", *redis-secret]
    depends_on: *after-secrets
    healthcheck:
      <<: *checks
      start_period: 30m # A large store takes a while to load.
      test:
        - CMD-SHELL
        - REDISCLI_AUTH="$$(cat /secrets/redis/password)" redis-cli -u redis://127.0.0.1:6379 ping | grep -q PONG

  analyse:
    <<: *storyforest
    command: [storyforest-worker, analyse]
    environment:
      <<: [*settings, *monitor]
    healthcheck: *worker-check

  cluster:
    <<: *storyforest
    command: [storyforest-worker, cluster]
    environment:
      <<: [*settings, *monitor]
      STORYFOREST_KEEP_DAYS: ${STORYFOREST_KEEP_DAYS:-}
      STORYFOREST_KEEP_TEXT: ${STORYFOREST_KEEP_TEXT:-true}
    # Or it would compile its loops again at each start.
    volumes: [*redis-secret, *kafka-secret, "compiled:/compiled"]
    healthcheck: *worker-check

  enrich:
    <<: *storyforest
    command: [storyforest-worker, enrich]
    environment:
      <<: [*settings, *monitor]
    healthcheck: *worker-check

  api:
    <<: *storyforest
    command: [storyforest, serve]
    environment:
      <<: *settings
      STORYFOREST_HOST: 0.0.0.0
      STORYFOREST_PORT: "8000"
      STORYFOREST_READ_TOKEN: ${STORYFOREST_READ_TOKEN:-}
      STORYFOREST_WRITE_TOKEN: ${STORYFOREST_WRITE_TOKEN:-}
      # Tokens are still required once they are set. Set them before you publish the port any wider.
      STORYFOREST_NO_AUTH: "true"
      TMPDIR: /backups # `check` needs more room than /tmp has.
      STORYFOREST_INDEX: /index
      STORYFOREST_KEEP_TEXT: ${STORYFOREST_KEEP_TEXT:-true} # For the articles that it rejects.
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["backups:/backups", "index:/index", *redis-secret, *kafka-secret]
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    # Prometheus reads no variables, so the API's token goes by way of a file.
    entrypoint: [sh, -c]
    command:
      - >-
        umask 077 && printf %s "$${TOKEN%% *}" > /prometheus/read-token &&
        exec prometheus --config.file=/etc/prometheus/prometheus.yml
        --storage.tsdb.path=/prometheus/data --web.listen-address=0.0.0.0:9090
    environment:
      TOKEN: ${STORYFOREST_READ_TOKEN:-}
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_SECURITY_SECRET_KEY__FILE: /secrets/grafana/secret-key
      # Grafana takes the password only for a new database. A grafana.db that was made without one
      # holds the account admin/admin.
      GF_DATABASE_PATH: /var/lib/grafana/accounts.db
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/storyforest.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
      - grafana-secret:/secrets/grafana:ro
    depends_on:
      <<: *after-secrets
      prometheus: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  redis:
  backups:
  compiled:
  index:
  prometheus:
  grafana:
  redis-secret:
  kafka-secret:
  grafana-secret:
