"""Shows the views of any server in the reference host, to a person or to `check --browser`."""
