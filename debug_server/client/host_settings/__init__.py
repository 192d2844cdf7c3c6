"""Reads the entry of one server from a host's settings file, as that host would."""
