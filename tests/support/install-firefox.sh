#!/usr/bin/env bash
# Makes sure that the tests have Firefox. They drive an ordinary one by WebDriver BiDi, so it needs no driver.
set -euo pipefail

if command -v firefox-esr || command -v firefox; then
  exit 0
elif [ "$(id -u)" = 0 ] && grep -qx ID=debian /etc/os-release 2>/dev/null; then
  apt-get update -qq
  apt-get install -y -qq firefox-esr
else
  echo "The tests need Firefox. Install it, so that firefox or firefox-esr is on PATH." >&2
  exit 1
fi >/dev/null
