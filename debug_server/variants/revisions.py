"""Keeps from a client what its revision of the protocol does not have."""

from debug_server.variants.steps import CannotHonour


def require_revision(spoken: str, first: str, features: str, advice: str = "") -> None:
    if spoken < first:
        refusal = f"Protocol {spoken}, which this client speaks, has no {features}: they were added in {first}."
        raise CannotHonour(f"{refusal} {advice}".strip())
