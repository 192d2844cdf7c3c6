"""The points of a correct exchange at which a variant can act, each with the type of its change."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from debug_server.protocol.spec import Json
from debug_server.variants.context import Context, CorrectReply
from debug_server.variants.login import LoginContext, LoginSetup
from debug_server.variants.process_output import Output
from debug_server.variants.steps import Delivery, Flow
from debug_server.variants.task_plan import TaskPlan

Change = TypeVar("Change")

# Edits its first argument in place, or raises `RpcError`. `orjson.Fragment` puts raw JSON text anywhere in it.
Edit = Callable[[Json, Context], None]
# The same for a step of a login. It may raise `OAuthError`, or give a delivery to send in place of the usual one.
LoginEdit = Callable[[Json, LoginContext], Delivery | None]


@dataclass(frozen=True, eq=False)
class Point(Generic[Change]):
    name: str


# Any request, before the backend sees it: a delivery answers it, and None lets it through.
REQUEST: Point[Callable[[Context], Delivery | None]] = Point("request")
# The HTTP headers of every response, by lower-case name, with its status under `:status`.
HEADERS: Point[Edit] = Point("headers")
# The whole response to each message of the variant's `method`, which is not `tools/call`.
REPLY: Point[Callable[[Delivery, Context], Delivery]] = Point("reply")
# The result of `initialize` or `server/discover`.
DISCOVERY: Point[Edit] = Point("discovery")
# The result of `tools/list`, after TOOL.
LISTING: Point[Edit] = Point("listing")

# The tool's descriptor.
TOOL: Point[Edit] = Point("tool")
# The result of `resources/list`. The variant's view is the last entry.
RESOURCES: Point[Edit] = Point("resources")
# What happens before the view is read.
READ_FLOW: Point[Callable[[Context], Flow]] = Point("read flow")
# The result of `resources/read` for the view.
VIEW: Point[Edit] = Point("view")

# The results of `prompts/list`, `resources/list` and `resources/templates/list`. The sample is the last entry.
PROMPTS: Point[Edit] = Point("prompts")
RESOURCE_LIST: Point[Edit] = Point("resource list")
TEMPLATES: Point[Edit] = Point("templates")
# Cuts a page out of each of those lists that the variant's `uses` name.
PAGES: Point[Edit] = Point("pages")
# The results of `prompts/get` and `resources/read` for the samples, and of `completion/complete`.
PROMPT: Point[Edit] = Point("prompt")
CONTENTS: Point[Edit] = Point("contents")
COMPLETION: Point[Edit] = Point("completion")

# The parameters that the variant sets. A caller who sets one of them otherwise gets an error.
ARGUMENTS: Point[Callable[[Context], Json]] = Point("arguments")
# What happens during a call.
FLOW: Point[Callable[[Context], Flow]] = Point("flow")
# The result of `tools/call`, before padding.
RESULT: Point[Edit] = Point("result")
# How the reply to a call is delivered.
DELIVERY: Point[Callable[[CorrectReply, Context], Delivery]] = Point("delivery")

# How the endpoint's login is set up.
LOGIN: Point[Callable[[LoginSetup], None]] = Point("login")
# The parameters of `WWW-Authenticate` in a 401 or a 403.
CHALLENGE: Point[LoginEdit] = Point("challenge")
# The two metadata documents, and the error at a well-known URL that has neither.
RESOURCE_METADATA: Point[LoginEdit] = Point("resource metadata")
SERVER_METADATA: Point[LoginEdit] = Point("server metadata")
MISSING_DOCUMENT: Point[LoginEdit] = Point("missing document")
# What the host sent to each endpoint of the authorization server, and then the reply.
REGISTRATION_REQUEST: Point[LoginEdit] = Point("registration request")
REGISTRATION: Point[LoginEdit] = Point("registration")
AUTHORIZATION_REQUEST: Point[LoginEdit] = Point("authorization request")
REDIRECT: Point[LoginEdit] = Point("redirect")
TOKEN_REQUEST: Point[LoginEdit] = Point("token request")
TOKEN: Point[LoginEdit] = Point("token")
TOKEN_ERROR: Point[LoginEdit] = Point("token error")

LOGIN_POINTS = frozenset(
    {LOGIN, CHALLENGE, RESOURCE_METADATA, SERVER_METADATA, MISSING_DOCUMENT, REGISTRATION_REQUEST, REGISTRATION}
    | {AUTHORIZATION_REQUEST, REDIRECT, TOKEN_REQUEST, TOKEN, TOKEN_ERROR}
)

# Whether the call becomes a task, and what that task does.
TASK: Point[Callable[[Context], TaskPlan]] = Point("task")

# What a stdio server's process does before it reads its input, and after that input has ended.
START: Point[Callable[[], Output]] = Point("start")
INPUT_END: Point[Callable[[], Output]] = Point("input end")
# The bytes on stdout for each message, in place of the message and a newline.
FRAMING: Point[Callable[[bytes], bytes]] = Point("framing")

OFFER_POINTS = frozenset({PROMPTS, RESOURCE_LIST, TEMPLATES, PAGES, PROMPT, CONTENTS, COMPLETION})
CONNECTION_POINTS = frozenset({REQUEST, REPLY, HEADERS, DISCOVERY, LISTING, *OFFER_POINTS, *LOGIN_POINTS})
VIEW_POINTS = frozenset({RESOURCES, READ_FLOW, VIEW})
CALL_POINTS = frozenset({ARGUMENTS, FLOW, RESULT, DELIVERY})
