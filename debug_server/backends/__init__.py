"""What answers a request: one package for each kind of server."""
