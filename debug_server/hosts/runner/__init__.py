"""Takes a host through the catalogue, against a server of its own or a running one."""
