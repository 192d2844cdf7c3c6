"""Snapshots of a server's contract, and the differences between two."""
