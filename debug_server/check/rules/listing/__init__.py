"""What a server lists: tools, resources, templates and prompts."""
