"""The subcommands: each module defines `command`."""
