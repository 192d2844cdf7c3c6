"""Sockets, and the HTTP server that runs on them."""
