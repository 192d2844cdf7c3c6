"""Made-up people, the same for the same seed and locale."""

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


@lru_cache(maxsize=256)
def people(seed: int, locale: str) -> tuple[Person, ...]:
    fake = _generator(locale)
    fake.seed_instance(seed)
    return tuple(Person(fake.format("name"), fake.format("city"), fake.format("sentence")) for _ in range(3))


@lru_cache(maxsize=16)
def _generator(locale: str) -> "Generator":
    from faker import Factory

    providers = [f"faker.providers.{name}" for name in ("person", "address", "lorem")]
    return Factory.create(locale, providers=providers, use_weighting=False)
