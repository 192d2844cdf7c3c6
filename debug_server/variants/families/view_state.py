"""A view that saves its state with the host."""

import json

from debug_server.protocol.spec import Json, apps_type_clause
from debug_server.variants.context import Context
from debug_server.variants.families.view_parts import bend_view, card
from debug_server.variants.points import VIEW
from debug_server.variants.registry import UNUSUAL, VALID, Variant
from debug_server.variants.requirements import Requirement

STATE_KEY = "debugServer"
STATE_MARKER = "STATE-5A7ED0"
_SAMPLE: Json = {"text": "ünï ✓", "numbers": [0, -1.5], "nothing": None, "no": False, "empty": {}}
SAMPLE_STATE: Json = {STATE_KEY: _SAMPLE | {"marker": STATE_MARKER}}

_SAVING = apps_type_clause("McpUiSetViewStateRequest")
_MOST_BYTES = 16_000_000


def _save(read: Json, context: Context, state: str) -> None:
    """`state` is JavaScript, which may use the host's `maxBytes`."""
    code = f"""host.ready.then(async () => {{
          const tell = (line) => document.getElementById("view-state").append(`${{line}}\\n`);
          const {{ maxBytes, readOnly }} = host.greeting.hostCapabilities?.viewState ?? {{}};
          if (!host.declares("viewState")) return tell("This host does not declare viewState.");
          tell(`Got at the start: ${{JSON.stringify(host.context.viewState)}}`);
          if (readOnly) return tell("It is read-only, so nothing was saved.");
          const {{ result, error }} = await bridge.request("ui/set-view-state", {{ state: {state} }});
          tell(`The reply to saving: ${{JSON.stringify({{ result, error }})}}`);
        }});"""
    bend_view(read, context, code, card("View state", '<pre id="view-state"></pre>'))


@Variant(
    "view-state",
    "The view saves a small state with ui/set-view-state, and shows the state that it got at the start.",
    VALID,
    _SAVING,
    expect="If it declares viewState, saves the state, keeps it from the model and the server, "
    "and gives it back when it shows this view again.",
    checks=("state-context", "state-saved", "state-kept-from-server"),
    requirement=Requirement.UNSEEN,
).at(VIEW)
def state(read: Json, context: Context) -> None:
    # The marker is in two parts here, so that only the saved state has it, and not the view's HTML.
    _save(read, context, json.dumps(SAMPLE_STATE).replace(STATE_MARKER, STATE_MARKER.replace("-", '-" + "')))


@Variant(
    "view-state-too-large",
    "The view tries to save a state that is just over the host's maxBytes.",
    UNUSUAL,
    _SAVING,
    expect="If it declares viewState, refuses the state with an error, and keeps the view running.",
    checks=("state-limit",),
).at(VIEW)
def state_too_large(read: Json, context: Context) -> None:
    _save(read, context, f'{{ padding: "x".repeat(Math.min(maxBytes, {_MOST_BYTES}) || 0) }}')
