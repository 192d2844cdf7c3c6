# Build from the repository's root: docker build -f docker/Dockerfile -t debug-server .
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/debug-server
WORKDIR /source
COPY pyproject.toml README.md docker/constraints.txt ./
COPY debug_server debug_server
COPY views views
RUN /opt/debug-server/bin/pip install --no-cache-dir --constraint constraints.txt . \
 && /opt/debug-server/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
COPY --from=build /opt/debug-server /opt/debug-server
# Holds the journal's token. With a volume here, a browser stays signed in when the container is replaced.
RUN install -d -o 10001 -g 10001 /state
# Every option of `debug-server serve` can be set here or at run time, as DEBUG_SERVER_<NAME>.
ENV PATH=/opt/debug-server/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    DEBUG_SERVER_HOST=0.0.0.0 \
    XDG_STATE_HOME=/state \
    PORT=3001
USER 10001:10001
# The server, and the reference host's sandbox.
EXPOSE 3001 3002
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s \
  CMD python3 -c "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', int(sys.argv[1])); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)" "${DEBUG_SERVER_PORT:-$PORT}"
ENTRYPOINT ["debug-server"]
