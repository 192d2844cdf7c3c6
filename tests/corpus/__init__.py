"""Servers and apps by other people, working and broken. See docs/corpus.md."""
