"""The keys of `_meta`."""

from debug_server.check.analysis.shapes import is_meta_key
from debug_server.check.collect.replies import SeenReply
from debug_server.check.rule import Findings, rule
from debug_server.protocol.spec import core_clause
from debug_server.protocol.values import list_at, object_at, shown, some

_SINCE = "2025-06-18"
_HOLDERS = ("tools", "resources", "resourceTemplates", "prompts", "contents", "content")
# A host or a framework chose these, and the server's author cannot rename them.
_FIXED_ELSEWHERE = ("openai/", "_fastmcp")


@rule(
    SeenReply,
    "rpc.meta-key",
    "warning",
    core_clause("basic#meta"),
    expected="A `_meta` key is a name, after at most one prefix such as `com.example/`. "
    "The name starts and ends with a letter or digit, and may have -, _ and . between.",
    fix="Rename the key, as in com.example/trace-id.",
    aside=True,
)
def meta_key(reply: SeenReply) -> Findings:
    result = reply.exchange.result
    holders = [result, *(item for key in _HOLDERS for item in list_at(result, key))]
    keys = dict.fromkeys(key for holder in holders for key in object_at(holder, "_meta"))
    wrong = [shown(key, 60) for key in keys if not is_meta_key(key) and not key.startswith(_FIXED_ELSEWHERE)]
    if wrong and reply.visit.version >= _SINCE:
        yield f"_meta has {some(wrong)}"
