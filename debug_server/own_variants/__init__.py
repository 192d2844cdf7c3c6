"""A user's own variants."""
