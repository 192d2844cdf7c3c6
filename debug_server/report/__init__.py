"""What was found about a host or a server: one model, and its renderings."""
