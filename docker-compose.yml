# First start:
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose run --rm ledger token create admin --role admin
#   docker compose up --detach
name: trial-ledger

x-password: &password ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env. There is no default.}

services:
  ledger:
    build: .
    environment:
      TRIAL_LEDGER_DATABASE: postgresql://ledger@postgres/ledger
      # Apart from the URL, so that any character will do.
      PGPASSWORD: *password
    ports:
      - 127.0.0.1:${TRIAL_LEDGER_PORT:-8000}:8000
    volumes:
      - signing-key:/data
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 40s
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    logging:
      driver: local

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ledger
      POSTGRES_DB: ledger
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ledger]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  signing-key:
  postgres:
