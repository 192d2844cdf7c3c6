class LoadError(ValueError):
    """A file of variants cannot be used. The message names the file, the place in it and the cause."""
