"""A server's traffic in a file: `recorder` writes it, `reader` indexes it, and `replay` serves it again."""
