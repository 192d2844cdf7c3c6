"""What `check` asks of a server's login: first with no credentials, and with `--login`, as a client that signs in."""
