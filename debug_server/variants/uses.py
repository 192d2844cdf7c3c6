"""What a user does, besides calling the tool, in order to meet a variant of prompts or resources."""

from dataclasses import dataclass, field

from debug_server.names import DEBUG_TOOL, SAMPLE_PROMPT, SAMPLE_URI
from debug_server.protocol.spec import Json
from debug_server.samples.notes import URI_TEMPLATE
from debug_server.variants.steps import Announce, Updated

LISTEN = "subscriptions/listen"
# By method, the key of its items.
LISTS = {"prompts/list": "prompts", "resources/list": "resources", "resources/templates/list": "resourceTemplates"}

_RESULT_KEYS = LISTS | {"prompts/get": "messages", "resources/read": "contents", "completion/complete": "completion"}


@dataclass(frozen=True)
class Use:
    """A request to make, with every page of a list; or a notification to wait for."""

    method: str
    params: Json = field(default_factory=dict)

    @property
    def is_notification(self) -> bool:
        return self.method.startswith("notifications/")

    @property
    def result_key(self) -> str:
        """The field of the result that a host is there to pass on."""
        return _RESULT_KEYS.get(self.method, "")

    def describe(self) -> Json:
        return {"method": self.method, "params": self.params}


def get_prompt(name: str = SAMPLE_PROMPT) -> Use:
    return Use("prompts/get", {"name": name, "arguments": {"subject": "a small boat", "colour": "red"}})


def _complete(reference: Json, argument: str) -> Use:
    return Use("completion/complete", {"ref": reference, "argument": {"name": argument, "value": ""}})


def around_a_change(change: Announce | Updated, look: Use) -> tuple[Use, ...]:
    """Listens, looks, makes the call that causes the change, waits to be told, and looks again."""
    call = Use("tools/call", {"name": DEBUG_TOOL, "arguments": {}})
    return listen(change), look, call, Use(change.method), look


def listen(change: Announce | Updated) -> Use:
    """In the legacy era, this stands for the GET stream, and a `resources/subscribe` for each URI."""
    if isinstance(change, Updated):
        return Use(LISTEN, {"notifications": {"resourceSubscriptions": [change.uri]}})
    return Use(LISTEN, {"notifications": {f"{change.listing}ListChanged": True}})


LIST_PROMPTS, LIST_RESOURCES, LIST_TEMPLATES = map(Use, LISTS)
GET_PROMPT = get_prompt()
READ = Use("resources/read", {"uri": SAMPLE_URI})
COMPLETE_PROMPT = _complete({"type": "ref/prompt", "name": SAMPLE_PROMPT}, "colour")
COMPLETE_TEMPLATE = _complete({"type": "ref/resource", "uri": URI_TEMPLATE}, "number")
