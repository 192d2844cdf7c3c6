name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # As root on Debian, `make test` installs its own Chromium and Firefox. The image has make and curl.
    container:
      image: python:3.11-bookworm
      # The tests wait for orphaned processes to be reaped, and browsers need more than 64 MB of shared memory.
      options: --init --shm-size 2g
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: make test
