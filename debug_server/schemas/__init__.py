"""Reads and applies the JSON Schemas of other servers, for `check` and for the reference host."""
