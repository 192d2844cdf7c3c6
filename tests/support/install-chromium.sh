#!/usr/bin/env bash
# Makes sure that the tests have a browser: Debian's Chromium where apt can be used, else Playwright's own.
set -euo pipefail

python -c 'import sys; from debug_server.chromium import chromium_path; sys.exit(not chromium_path())' && exit 0
if [ "$(id -u)" = 0 ] && grep -qx ID=debian /etc/os-release 2>/dev/null; then
  apt-get update -qq
  apt-get install -y -qq chromium >/dev/null
else
  python -m playwright install chromium
fi
