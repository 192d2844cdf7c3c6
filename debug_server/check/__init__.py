"""Diagnoses an MCP server, and compares it with another or with known-good output.

checkup = check("http://localhost:3001/mcp", calls={"get_weather": {"city": "Oslo"}})
assert checkup.ok, checkup.errors
"""

from debug_server.check.analysis.checkup import Checkup
from debug_server.check.api import check, check_async, diff
from debug_server.check.compare.comparison import Comparison
from debug_server.client.login import LoginOptions

__all__ = ["Checkup", "Comparison", "LoginOptions", "check", "check_async", "diff"]
