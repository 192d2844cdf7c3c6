name: debug-server

services:
  debug-server:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: debug-server
    # On loopback only. The second port is the reference host's sandbox, and must keep its number.
    ports:
      - "127.0.0.1:${PORT:-3001}:${PORT:-3001}"
      - "127.0.0.1:${SANDBOX_PORT:-3002}:${SANDBOX_PORT:-3002}"
    environment:
      PORT: ${PORT:-3001}
      DEBUG_SERVER_SANDBOX_PORT: ${SANDBOX_PORT:-3002}
      DEBUG_SERVER_PUBLIC_URL: ${DEBUG_SERVER_PUBLIC_URL:-}
      DEBUG_SERVER_ALLOW_ORIGIN: ${DEBUG_SERVER_ALLOW_ORIGIN:-}
      DEBUG_SERVER_TOKEN: ${DEBUG_SERVER_TOKEN:-}
      DEBUG_SERVER_VARIANT: ${DEBUG_SERVER_VARIANT:-}
    volumes: ["state:/state"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  state:
