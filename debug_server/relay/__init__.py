"""Stands between a host and another server, and repairs nothing. `proxy`, `replay` and `preview` are built on it."""
