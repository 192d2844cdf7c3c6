"""The login of `/auth/mcp` and of the `auth` variants: an authorization server, and the check of its tokens."""
