import pytest

from tests.check.fake import serving_fakes


@pytest.fixture(scope="session")
def serve():
    with serving_fakes() as serve:
        yield serve
