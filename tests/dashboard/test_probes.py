"""The assets under /probe/, asked for as a view on iOS asks: with an Origin and no Referer."""

import pytest

from tests.support.client import http

FROM_A_SANDBOX = {"origin": "https://0123456789abcdef.sandbox.example"}
ASSETS = {
    "image.png": ("image/png", b"\x89PNG"),
    "script.js": ("text/javascript", b"globalThis."),
    "style.css": ("text/css", b":root"),
    "font.ttf": ("font/ttf", b"\x00\x01\x00\x00"),
    "sound.wav": ("audio/wav", b"RIFF"),
    "frame.html": ("text/html", b"<!doctype html>"),
    "data.json": ("application/json", b"{"),
}


@pytest.mark.parametrize("name", ASSETS)
def test_any_origin_may_load_it_and_none_may_cache_it(server, name):
    media_type, start = ASSETS[name]
    response = http.get(f"{server.url}/probe/{name}?echo=me", headers=FROM_A_SANDBOX)
    assert response.headers["content-type"].startswith(media_type) and response.content.startswith(start)
    assert response.headers["access-control-allow-origin"] == "*"
    assert response.headers["cache-control"] == "no-store"
    assert response.content == http.get(f"{server.url}/probe/{name}", headers={"origin": "null"}).content


def test_a_public_page_may_load_from_a_private_address(server):
    asking = FROM_A_SANDBOX | {"access-control-request-method": "GET", "access-control-request-private-network": "true"}
    response = http.options(f"{server.url}/probe/data.json", headers=asking)
    assert response.status_code == 204 and response.headers["access-control-allow-private-network"] == "true"


def test_the_exemption_opens_nothing_else(server):
    assert http.get(f"{server.url}/probe/%2e%2e/api/runs", headers=FROM_A_SANDBOX).status_code == 404
    assert http.get(f"{server.url}/api/runs", headers=FROM_A_SANDBOX).status_code == 403
