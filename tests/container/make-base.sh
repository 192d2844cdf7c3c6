#!/usr/bin/env bash
# Installs buildah and makes the image named by $1, with Python, from this machine's Debian mirror.
# It stands in for python:slim, so that the Dockerfile can be tested with no engine and no registry. Needs root.
set -euo pipefail
name=$1

if ! hash buildah debootstrap 2>/dev/null; then
  apt-get update -qq
  apt-get install -y -qq buildah debootstrap
fi
buildah images -q "$name" >/dev/null 2>&1 && exit 0

apt-get update -qq
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p)
tree=$(mktemp -d)
trap 'rm -rf --one-file-system "$tree"' EXIT
chmod a+rx "$tree"
debootstrap --variant=minbase --include=python3-venv,ca-certificates bookworm "$tree" "$mirror" >/dev/null

# pip in the image must trust whatever this machine trusts.
certificates=/etc/ssl/certs/ca-certificates.crt
cp "$certificates" "$tree$certificates"
draft=$(buildah from scratch)
buildah copy -q "$draft" "$tree" / >/dev/null
buildah config --env PATH=/usr/sbin:/usr/bin:/sbin:/bin --env PIP_CERT=$certificates "$draft"
buildah commit -q --rm "$draft" "$name" >/dev/null
