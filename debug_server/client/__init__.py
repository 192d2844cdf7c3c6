"""A raw MCP client for Streamable HTTP, HTTP+SSE and stdio, in both eras. Its time and memory are bounded.

    async with connect(Target.at("localhost:3001/mcp")) as connection:
        exchange = await connection.request("tools/list")

What a server does wrong is never raised or hidden: it is in the `Exchange`. Pass whatever is shown or saved through
`Target.redact`, since a server may echo a header's value.
"""
