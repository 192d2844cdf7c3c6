"""Calls that run in the background while the client polls, for any backend and in both generations."""
