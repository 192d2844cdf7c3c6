import base64
import json
from urllib.parse import quote

from hypothesis import example, given
from hypothesis import strategies as st

from debug_server.client.target import Target
from debug_server.protocol.redaction.names import is_word


def test_secrets_in_a_url_are_sent_and_not_shown():
    target = Target.at("https://ada:pass%20word@example.com/mcp?api_key=12345678&city=Oslo")
    assert target.headers == {"authorization": "Basic " + base64.b64encode(b"ada:pass word").decode()}
    assert repr(target) == "Target('https://example.com/mcp?api_key=[hidden]&city=Oslo')"
    assert target.redact("wrong: pass word") == "wrong: [hidden]"


@given(st.text('abcXYZ019/+="\\&', min_size=8, max_size=40).filter(lambda token: not is_word(token)), st.integers(4, 8))
@example("00000000", 4)
def test_no_spelling_of_a_token_survives(token, cut):
    target = Target.at("localhost", {"Authorization": f"Bearer {token}"})
    for echo in (token, json.dumps(token)[1:-1], quote(token, safe=""), token.lower()):
        assert target.redact({echo: [f"<{echo}>"]}) == {"[hidden]": ["<[hidden]>"]}
    assert target.redact(f"<{token[:cut]}…") == "<[hidden]…"


def test_one_cookie_of_several_is_hidden():
    assert Target.at("localhost", {"Cookie": "a=1; sid=0123456789"}).redact("bad sid 0123456789") == "bad sid [hidden]"


def test_a_password_that_is_a_word_is_hidden_only_where_it_stands_alone():
    assert Target.at("localhost", {"X-Api-Key": "walrus"}).redact("walruses, walrus.") == "walruses, [hidden]."


def test_keys_in_a_command_are_not_shown():
    command = [
        "serve",
        "--api-key",
        "first",
        "--token=second",
        "--header",
        "Authorization: Bearer third",
        "--port",
        "80",
    ]
    assert (
        Target.at(command).label
        == "serve --api-key [hidden] --token=[hidden] --header 'Authorization: [hidden]' --port 80"
    )
