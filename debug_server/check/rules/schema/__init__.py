"""A tool's input and output schemas."""
