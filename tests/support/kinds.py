"""A sample of the catalogue, for tests of a route that treats all variants of one kind alike.

Every variant is covered by its snapshot, and on a real socket by tests/variants/test_catalogue.py.
"""

from debug_server.variants import CATALOGUE


def kind_of(variant):
    """Its family, the points at which it acts, and what else the server reads to decide how to serve it."""
    served = variant.can_pin, variant.in_gallery, variant.needs_http, variant.transport, variant.tool == "debug-tool"
    return variant.family, frozenset(variant.changes), served, bool(variant.view_tries), bool(variant.arguments)


def one_of_each_kind(variants, kind=kind_of):
    first = {}
    for variant in variants:
        first.setdefault(kind(variant), variant)
    return list(first.values())


def in_each_era(variants):
    return [(variant.id, era) for variant in variants for era in variant.legality]


# Those that a plain HTTP client can use. The other families have tests of their own.
PLAIN = [variant for variant in CATALOGUE.values() if variant.family not in ("auth", "task", "stdio")]
SAMPLE = one_of_each_kind(PLAIN)
