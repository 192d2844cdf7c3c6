"""Whether messages get through: the transport, sessions, and what stands in front of the server."""
