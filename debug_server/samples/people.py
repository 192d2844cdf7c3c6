"""Made-up people, the same for the same seed and locale."""

import hashlib
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from faker import Generator


class Person(NamedTuple):
    name: str
    city: str
    remark: str


@cache
def locales() -> dict[str, str]:
    """Faker's locales, by their lower-case names."""
    from faker.config import AVAILABLE_LOCALES

    return {locale.lower(): locale for locale in AVAILABLE_LOCALES}


@lru_cache(maxsize=16)
def people(seed: int, locale: str) -> tuple[Person, ...]:
    """Three people. The seed picks each from a pool, since asking Faker anew would slow a call by a third."""
    picks = hashlib.sha256(b"%d" % seed).digest()
    # Each of the three has a pool of their own, so that no two come from the same pick.
    return _person(locale, picks[0] * 3), _person(locale, picks[1] * 3 + 1), _person(locale, picks[2] * 3 + 2)


@lru_cache(maxsize=8_192)
def _person(locale: str, seed: int) -> Person:
    fake = _generator(locale)
    fake.seed_instance(seed)
    return Person(fake.format("name"), fake.format("city"), fake.format("sentence"))


@lru_cache(maxsize=16)
def _generator(locale: str) -> "Generator":
    from faker import Factory

    providers = [f"faker.providers.{name}" for name in ("person", "address", "lorem")]
    return Factory.create(locale, providers=providers, use_weighting=False)
