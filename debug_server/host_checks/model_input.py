"""What a host gave the scripted model, held against what the server gave the host. It holds facts, and no verdict."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from debug_server.protocol.spec import Json

# whole: as text. changed: text with some characters replaced. cut: only its start, its end, or both.
# attachment: as a file of the API. converted: the same, with other bytes. base64: its encoded bytes, as text.
Fate = Literal["whole", "changed", "cut", "attachment", "converted", "base64", "missing"]
Share = Literal["whole", "part", "missing"]


class _Facts(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


class OfferedTool(_Facts):
    """One of this server's tools."""

    name: str
    offered_as: str
    # Its `visibility` includes the model.
    is_for_model: bool
    # None if a search only described the tool.
    input_schema: Json | None = None
    # Against the listed schema, such as `dropped default`.
    schema_changes: list[str] | None = None


class TextCut(_Facts):
    """In characters of the text that was sent."""

    length: int
    kept_start: int
    kept_end: int


class BlockInput(_Facts):
    """One block of the result's `content`."""

    kind: Literal["text", "image", "audio", "file", "resource", "link"]
    fate: Fate
    cut: TextCut | None = None
    # The host told the model that it had cut the block or left it out.
    is_announced: bool = False
    # Its audience is the user alone.
    is_for_user: bool = False


class ResultInput(_Facts):
    """What the model got in answer to its call."""

    # The start and the end of the text, and the length of all of it.
    text: str
    text_length: int
    # The MIME type of each.
    attachments: list[str]
    # `flag` is the API's own field. `words` are the host's, and never the result's.
    error: Literal["flag", "words"] | None
    api_has_error_flag: bool

    # The rest compares it with the result, if the server sent one.
    is_compared: bool = False
    was_error: bool = False
    blocks: list[BlockInput] = []
    order: Literal["kept", "attachments moved", "changed"] = "kept"
    # None if the result had nothing there by which to tell.
    structured_content: Share | None = None
    meta: Share | None = None
    # It got structuredContent, and also a text that is the same data.
    is_doubled: bool = False

    @property
    def has_any(self) -> bool:
        """Whether anything of the result reached the model."""
        shares = [self.structured_content, self.meta, *(block.fate for block in self.blocks)]
        return any(share not in (None, "missing") for share in shares)

    @property
    def is_replaced(self) -> bool:
        """Whether the host reported a failure in place of the result."""
        is_empty_error = self.was_error and not self.blocks
        is_set_aside = any(block.kind == "text" and block.is_announced for block in self.blocks)
        return self.error is not None and not (self.has_any or is_empty_error or is_set_aside)


class VendorRefusal(_Facts):
    """Something in a request that the API's vendor documents as not accepted."""

    what: str
    source: str


class ModelInput(_Facts):
    api: str
    tools: list[OfferedTool] = []
    # The host has a tool search, so the model may reach tools that are not in `tools`.
    has_tool_search: bool = False
    # Only then is the host bound by a tool's visibility.
    advertises_apps: bool = False
    refusals: list[VendorRefusal] = []
    # The journal's entry of the call that `result` answers.
    call: int | None = None
    result: ResultInput | None = None
    next_call_worked: bool | None = None

    def tool(self, name: str) -> OfferedTool | None:
        return next((tool for tool in self.tools if tool.name == name), None)


def merged(requests: Sequence[ModelInput]) -> ModelInput | None:
    """One for a whole conversation. A host may shorten its history, so the first request with a result counts."""
    if not requests:
        return None
    main = next((each for each in requests if each.result), None) or max(requests, key=lambda each: len(each.tools))
    tools = {tool.name: tool for each in [*requests, main] for tool in each.tools}
    refusals = {refusal.what: refusal for each in requests for refusal in each.refusals}
    outcomes = [each.next_call_worked for each in requests if each.next_call_worked is not None]
    return main.model_copy(
        update={
            "tools": [tools[name] for name in sorted(tools)],
            "has_tool_search": any(each.has_tool_search for each in requests),
            "refusals": [refusals[what] for what in sorted(refusals)],
            "next_call_worked": outcomes[-1] if outcomes else None,
        }
    )
