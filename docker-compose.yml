# `make up` writes the .env that this file needs, and starts it.
# `docker compose --profile replicas up` adds two instances, and nginx before all three.
name: slopeone

x-slopeone: &slopeone
  build: .
  restart: unless-stopped
  environment:
    SLOPEONE_DATABASE_URL: postgresql://slopeone:${POSTGRES_PASSWORD:?run make up}@postgres/slopeone
    SLOPEONE_API_KEY: ${SLOPEONE_API_KEY:?run make up}
    SLOPEONE_READ_API_KEY: ${SLOPEONE_READ_API_KEY:-}
    SLOPEONE_RATING_MIN: ${SLOPEONE_RATING_MIN:-}
    SLOPEONE_RATING_MAX: ${SLOPEONE_RATING_MAX:-}
    SLOPEONE_ALGORITHM: ${SLOPEONE_ALGORITHM:-}
    SLOPEONE_TABLE_MEMORY_MB: ${SLOPEONE_TABLE_MEMORY_MB:-}
    SLOPEONE_KEEP_ALIVE_SECONDS: ${SLOPEONE_KEEP_ALIVE_SECONDS:-}
    SLOPEONE_LOG_LEVEL: ${SLOPEONE_LOG_LEVEL:-}
  depends_on:
    postgres:
      condition: service_healthy

services:
  slopeone:
    <<: *slopeone
    ports:
      - 127.0.0.1:8000:8000

  replica-2: &replica
    <<: *slopeone
    profiles: [replicas]

  replica-3: *replica

  nginx:
    image: nginx:stable
    profiles: [replicas]
    restart: unless-stopped
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      slopeone: &healthy
        condition: service_healthy
      replica-2: *healthy
      replica-3: *healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: slopeone
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make up}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=slopeone]
      interval: 2s
      retries: 30

volumes:
  postgres:
