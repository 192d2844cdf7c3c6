"""How messages travel: Streamable HTTP, the older HTTP+SSE, and stdio. Each hands its exchanges to the pipeline."""
