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
    """Three people. The seed picks each value from a pool, since asking Faker anew would slow a call by a third."""
    picks = hashlib.sha256(b"%d" % seed).digest()
    return tuple(
        Person(
            # Each person draws on a pool of their own, so that no two come from the same pick.
            _value(locale, "name", picks[number] * 3 + number),
            _value(locale, "city", picks[number + 3]),
            _value(locale, "sentence", picks[number + 6] * 3 + number),
        )
        for number in range(3)
    )


@lru_cache(maxsize=16_384)
def _value(locale: str, kind: str, seed: int) -> str:
    fake = _generator(locale)
    fake.seed_instance(seed)
    return fake.format(kind)


@lru_cache(maxsize=16)
def _generator(locale: str) -> "Generator":
    from faker import Factory

    providers = [f"faker.providers.{name}" for name in ("person", "address", "lorem")]
    return Factory.create(locale, providers=providers, use_weighting=False)
