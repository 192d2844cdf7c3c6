"""The known-good server: `debug-tool`, the tools beside it, and its view."""
