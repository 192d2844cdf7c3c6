"""What the specs fix, and what every package needs to read a message. Nothing here does I/O."""
