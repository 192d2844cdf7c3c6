"""Runs a server's views in the reference host, in a headless browser, and reports what happened."""
