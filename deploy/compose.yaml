# A referee on PostgreSQL, and a sample bot. docs/reference/operations.md has the steps.
name: barpoint

x-barpoint: &barpoint
  image: barpoint
  build: { context: .., dockerfile: deploy/Dockerfile }
  pull_policy: build # never take an image of this name from a registry
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: barpoint
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [store]
    healthcheck:
      # Over TCP, because the server that sets up a new database answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, barpoint]
      interval: 2s
      retries: 30
    restart: unless-stopped

  referee:
    <<: *barpoint
    # Without TLS, so the ports are published on loopback only.
    command: [serve, --listen, "0.0.0.0:50051", --web, "0.0.0.0:8080", --insecure]
    environment:
      BARPOINT_DB: postgresql://barpoint@postgres:5432/barpoint
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
      BARPOINT_ADMIN_TOKEN: ${BARPOINT_ADMIN_TOKEN:?set it in deploy/.env}
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    volumes: ["referee:/data"]
    networks: [default, store]
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped

  sample-bot:
    <<: *barpoint
    profiles: [sample]
    command: [bot, greedy, --seek, backgammon, --against, random, --matches, "3"]
    environment:
      BARPOINT_SERVER: referee:50051
      BARPOINT_TOKEN: ${SAMPLE_TOKEN:-}
    healthcheck: { disable: true }
    depends_on:
      referee: { condition: service_healthy }

networks:
  store: { internal: true }

volumes:
  postgres:
  referee:
