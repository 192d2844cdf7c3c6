#!/usr/bin/env bash
# Makes sure that the tests have a browser: Debian's Chromium where apt can be used, else Playwright's own.
set -euo pipefail

if [ "$(id -u)" = 0 ] && grep -qx ID=debian /etc/os-release 2>/dev/null; then
  command -v chromium >/dev/null && command -v chromium-headless-shell >/dev/null && exit 0
  apt-get update -qq
  apt-get install -y -qq chromium chromium-headless-shell >/dev/null
else
  python -c 'import sys; from debug_server.chromium import chromium_path; sys.exit(not chromium_path())' ||
    python -m playwright install chromium
fi
