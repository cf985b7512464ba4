# Sondecast on PostgreSQL, with a second worker for the map. In this folder:
#
#     POSTGRES_PASSWORD=... docker compose up --detach
name: sondecast

x-sondecast: &sondecast
  build: ../..
  init: true
  restart: unless-stopped
  environment:
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
  volumes:
    - club:/club
    - ./sondecast.toml:/club/sondecast.toml:ro
    - ../starter/launches.csv:/club/launches.csv:ro
  depends_on:
    database:
      condition: service_healthy

services:
  web:
    <<: *sondecast
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *sondecast
    command: [worker, --queue, propagation]

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: sondecast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sondecast]
      interval: 5s
      retries: 12

volumes:
  club:
  database:
