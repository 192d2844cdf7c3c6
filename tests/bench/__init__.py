"""The benchmark: `make bench`. It is no test, and nothing in it passes or fails."""
