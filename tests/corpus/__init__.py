"""Servers and apps by other people, working and broken. See CONTRIBUTING.md."""
