# A team's registry on one machine: Skillyard, Postgres, and a volume for blobs.
# docs/deployment.md says what goes into .env.
name: skillyard

services:
  skillyard:
    build: {context: .., dockerfile: deploy/Dockerfile}
    environment:
      SKILLYARD_PUBLIC_URL: ${SKILLYARD_PUBLIC_URL:-http://127.0.0.1:7433}
      SKILLYARD_DATABASE_URL: postgres://skillyard:${POSTGRES_PASSWORD:?}@postgres/skillyard
      SKILLYARD_BLOB_URL: file:///data/blobs
      SKILLYARD_SECRET_KEY: ${SKILLYARD_SECRET_KEY:?}
      SKILLYARD_BOOTSTRAP_TOKEN: ${SKILLYARD_BOOTSTRAP_TOKEN:?}
    # Plain HTTP, so only for this machine, or for a proxy on it that adds TLS.
    ports: ["127.0.0.1:7433:7433"]
    volumes: ["data:/data", "scratch:/tmp"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 35s
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: skillyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that first sets up the database does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, skillyard]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
  database:
  scratch:
