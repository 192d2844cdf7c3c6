"""Visits a server and keeps what it sent. Nothing here judges."""
