"""Both ways: no credential survives, and nothing else changes."""

import base64
import json
import shlex
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.journal.body import Body
from debug_server.protocol.redaction import (
    Secrets,
    could_be_same,
    mask_body,
    mask_headers,
    mask_query,
    redact,
    redact_command,
)
from tests.support.paths import ROOT

keys = st.binary(min_size=3, max_size=20).map(
    lambda data: f"zq7x{base64.urlsafe_b64encode(data).decode().strip('=')}9wj"
)
few = settings(max_examples=10)

SECRET_KEYS = """token jwt auth accessTokens refresh_tokens apiKey api-key X-API-Key APIKEY password db_passwd
    client_secret secretAccessKey AWS_SECRET_ACCESS_KEY OPENAI_KEY id_token Authorization credentials privateKey
    sessionToken cookie passphrase io.example/accessToken PGPASSWORD X-Functions-Key client_assertion
    code_verifier dbPass""".split()  # noqa: SIM905
ORDINARY_KEYS = """nextPageToken page_token progressToken continuationToken maxTokens total_tokens tokenCount tokenizer
    author authors authority authorizationUrl token_endpoint token_type key keys keyword monkey sortKey publicKey
    passed compass passenger secretary code signature idempotencyKey itemKey""".split()  # noqa: SIM905

IN_TEXT = [
    "401 for Bearer {}",
    "Authorization: Basic {}",
    "authorization: Token {}",
    "X-Api-Key: {}",
    "Cookie: theme=dark; sid={}",
    "{{ apiKey: '{}' }}",
    "{{'password': '{}'}}",
    'password = "{}"',
    '{{"pwd": "{}"}}',
    '{{"openaiKey": "{}0a1b2c3d4e5f"}}',
    "xoxb-0a1b2c3d4e5f{}",
    'API_KEY="{}" node server.js',
    "line\nMY_SERVICE_KEY={}",
    "server --api-key {} --port 1",
    "server --token={}",
    "['server', '--api-key', '{}']",
    '["--password","{}"]',
    "client_secret={0}&code={0}",
    "grant_type=authorization_code&code={0}&code_verifier={0}",
    "/mcp?token={}",
    "file:///a?page=2&auth={}",
    "https://x.example/?jwt={}",
    "https://x.example/?key={0}&amp;sig={0}",
    "https://x.example/#access_token={}",
    "https://x.example/?X-Amz-Signature={}",
    "https://x.example/?next=%2Fmcp%3Fapi_key%3D{}%26a%3D1",
    "debug://x/%7B%22token%22%3A%22{}%22%7D",
    "Server=db;User=app;Password={}",
    "Server=db;UID=app;PWD={}",
    "Invalid API key: {}",
    "Incorrect key provided: sk-proj-{}0a1b2c3d4e5f",
    "cloning with\nghp_0a1b2c3d4e5f{}",
    "[('x-api-key', '{}0a1b2c')]",
    '{{"name": "DB_PASS", "value": "{}"}}',
    "<password>{}</password>",
    'Content-Disposition: form-data; name="client_secret"\r\n\r\n{}\r\n',
    "\x1b[36mapi_key\x1b[0m=\x1b[35m{}\x1b[0m",
    "postgresql://app:{}@db/name",
    "redis://:{}@cache",
    "amqp://app:a@{}@queue",
    "saw eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}",
    "-----BEGIN RSA PRIVATE KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEFAASC\n-----END RSA PRIVATE KEY----- token={}",
]
ORDINARY_TEXT = [
    "Invalid token: expected a string",
    "token: Field required",
    "Unexpected token: '<'",
    "401 with a Bearer challenge, and no bearer token.",
    'Bearer realm="x", error="invalid_token", resource_metadata="https://a.example/b"',
    "Pass --header 'Authorization: Bearer TOKEN', or $API_KEY as --api-key $API_KEY. --token sets it.",
    "https://a.example/list?pageToken=CAESBgoE1a&sort_key=name&code=US&auth=none&max_tokens=4096",
    "http://localhost:5173/@vite/client http://[::1]:5173/@fs/a http://localhost:1?to=a@b.example",
    "ssh://git@example.com/a.git and mailto:ada@example.com",
    "AUTH_REALM=master, apiKey: process.env.API_KEY",
    "Missing API key: OPENAI_API_KEY. Send a Bearer access token, as in `--auth <token>`.",
    "task-0a1b2c3d4e5f6a7b8c9d, hf_hub_download_timeout, sk-learn-for-ML-in-2027, /AKIA0a1b2c3d4e5f6a7b8c9d0e1f",
    """required: ["token", "username"], {"name": "key", "value": "C major"}, \x1b[32mtoken\x1b[0m: expired""",
    "error code=-32601, key=value, 3 passed",
    "--token-file /run/secrets/token1 --key ./server1.pem TOKENIZERS_PARALLELISM=false",
    base64.b64encode(b'{"a": "key=token"}').decode(),
]


def nested(value, wrappers):
    for wrap in wrappers:
        value = wrap(value)
    return value


wrappers = st.lists(st.sampled_from([lambda v: [1, v], lambda v: {"a": v, "b": "c"}, json.dumps]), max_size=3)


def both_redactions(value):
    """Each as JSON, which masking must leave valid."""
    return json.loads(mask_body(json.dumps(value).encode())), redact(value)


@given(keys, st.sampled_from(SECRET_KEYS), wrappers, wrappers)
def test_nothing_under_a_secret_key_survives(key, name, inside, outside):
    inside = [wrap for wrap in inside if wrap is not json.dumps]
    assert key not in str(both_redactions(nested({name: nested(key, inside)}, outside)))


@pytest.mark.parametrize(
    "place",
    [
        lambda key: {"name": "Authorization", "value": key},
        lambda key: {"key": "MY_SERVICE_KEY", "value": key},
        lambda key: [["x-api-key", key]],
        lambda key: ["server", "--api-key", key],
    ],
)
def test_a_name_may_stand_beside_its_value(place):
    assert both_redactions(place("a1b2c3d4e5")) == (place("[masked]"), place("[hidden]"))


@pytest.mark.parametrize("name", SECRET_KEYS)
def test_each_secret_key(name):
    assert both_redactions({name: "swordfish"}) == ({name: "[masked]"}, {name: "[hidden]"})


@pytest.mark.parametrize(
    ("name", "secret", "data"),
    [
        ("pwd", "swordfish", ["/home/ada", "~/a1b2c3d4", "C:\\Users\\ada"]),
        ("pass", "hunter2!", ["failed", "two of three", "first", True, 12345]),
        ("imap_pass", "swordfish", ["none"]),
        ("openaiKey", "Zq7xA1b2C3d9wjK4", ["", "default", "PROJ-1234", {"id": "Zq7xA1b2C3d9wjK4"}]),
        ("maps_key", "0a1b2c3d4e5f6a7b8c9d", ["uploads/0a1b2c3d4e5f6a7b.png"]),
        ("token", "USDCx9", ["USDC", "stETH", ["ETH", "BTC"], {"symbol": "DAI"}, "0x" + "a1" * 20]),
        ("fromToken", "0x" + "a1" * 32, ["WETH"]),
        ("password", "USDC", []),
    ],
)
def test_under_some_keys_the_value_decides(name, secret, data):
    for wrap in (dict, json.dumps):
        assert both_redactions(wrap({name: secret})) == (wrap({name: "[masked]"}), wrap({name: "[hidden]"}))
        for value in (wrap({name: each}) for each in data):
            assert both_redactions(value) == (value, value)


@pytest.mark.parametrize("text", IN_TEXT)
def test_no_credential_in_a_text_survives(text):
    @few
    @given(keys, wrappers)
    def check(key, outside):
        masked, hidden = both_redactions(nested(text.format(key), outside))
        assert key[:6] not in str(masked) + str(hidden) and "MIIE" not in str(masked)
        assert (both_redactions(masked)[0], redact(hidden)) == (masked, hidden)

    check()


@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize("text", IN_TEXT)
def test_nor_when_it_comes_in_many_writes(text, size):
    key = "zq7xA1b2-C3_d9wj"
    data, body = json.dumps(text.format(key)).encode(), Body(10_000)
    for start in range(0, len(data), size):
        body.add(data[start : start + size])
    assert key[:4].encode() not in body.excerpt and key[-4:].encode() not in body.excerpt


@given(st.dictionaries(st.sampled_from(ORDINARY_KEYS), keys | st.integers() | st.sampled_from(ORDINARY_TEXT)), wrappers)
def test_ordinary_data_is_left_alone(data, outside):
    value = nested(data, outside)
    assert both_redactions(value) == (value, value)


@pytest.mark.parametrize("value", [*ORDINARY_TEXT, dict.fromkeys(ORDINARY_KEYS, "a1b2c3d4e5")])
def test_each_ordinary_value(value):
    assert both_redactions(value) == (value, value)


def test_a_schema_of_a_credential_is_no_credential():
    schema = {"properties": {"token": {"type": "string", "minLength": 4096}, "auth": {"description": "How to log in"}}}
    assert both_redactions(schema) == (schema, schema)


@pytest.mark.parametrize("page", ["server-rules", "host-checks", "variants"])
def test_our_own_words_are_left_alone(page):
    for line in (ROOT / "docs" / "reference" / f"{page}.md").read_text().splitlines():
        assert redact(line) == line


fragments = st.sampled_from([*"\"'\\:=,{}[] \n@&?é", "token", "Bearer ", "://", "--api-key", "a1b2c3d4", "eyJ", "."])
awkward = st.lists(fragments, max_size=12).map("".join)


@given(st.dictionaries(awkward, awkward | st.lists(awkward, max_size=3), max_size=3))
def test_masking_never_breaks_json(value):
    assert json.loads(mask_body(json.dumps(value | {"flag": "--token", "id": "kept"}).encode()))["id"] == "kept"


@pytest.mark.parametrize(
    ("name", "value", "stored"),
    [
        ("x-upstream", "Bearer abc", "Bearer [masked]"),
        ("x-upstream", "Basic YWRhOnB3ZA==", "Basic [masked]"),
        ("x-forwarded-uri", "/mcp?token=abc&page=1", "/mcp?token=[masked]&page=1"),
        ("referer", "https://a.example/?key=abc", "https://a.example/?key=[masked]"),
        ("x-amzn-oidc-data", "eyJhIjoxfQ.eyJiIjoyfQ.c2ln", "[masked]"),
        ("ocp-apim-subscription-key", "abc", "[masked]"),
        ("x-api-key-v2", "abc", "[masked]"),
        ("mcp-name", "=?base64?L8OpP3Rva2VuPWFiYw==?=", "=?base64?[masked]?="),
        ("mcp-name", "=?base64?w6k=?=", None),
        ("set-cookie", "a=b", "[masked]"),
        ("www-authenticate", 'Bearer error="invalid_token"', None),
        ("www-authenticate", "Bearer", None),
        ("idempotency-key", "4f9a8b7c6d", None),
        ("mcp-session-id", "4f9a8b7c6d", None),
        ("x-plan", "Basic plan", None),
    ],
)
def test_headers(name, value, stored):
    assert mask_headers([(name.encode(), value.encode())]).decode() == f"{name}: {stored or value}"


def test_a_query():
    masked = mask_query(b"api%5Fkey=a(b)c&pageToken=x1y2z3&code=a1b2c3d4&next=/a?jwt=k")
    assert masked == b"api%5Fkey=[masked]&pageToken=x1y2z3&code=[masked]&next=/a?jwt=[masked]"


TYPED = [
    "--api-key {}",
    "--api-key={}",
    "-token {}",
    "--env=API_KEY={}",
    "-e ANY_NAME={}",
    "env GITHUB_PAT={}",
    "env ANY_NAME={}",
    "--header 'Authorization:Bearer {}'",
    "--header Authorization:Bearer {}",
    "--header Authorization: Bearer {}",
    "-H 'X-Custom: {}'",
    "-H X-Api-Key: {}",
    "--api-key -0a1b2c{}",
    "--user=ada:{}",
    "-u ada:{}",
    "postgresql://app:{}@db",
    "'postgresql://app:a/b#{}@db'",
    "--server me:{}@localhost:3001",
    "--url 'https://x.example/?api_key={}'",
    "sh -c 'server --password {}'",
    """--call 't={{"token":"{}"}}'""",
    "sk-proj-0a1b2c3d4e{}",
    "https://mcp.example/s/Zm9v1YmFy2YmF6cXV4Zm9vYmFy{}/mcp",
]


def test_short_flags():
    words = ["db", "-uada:swordfish", "-p", "zq7xA1b2C3d9", "-p", "8080:80", "-p", "summarise"]
    assert redact_command(words) == "db -uada:[hidden] -p [hidden] -p 8080:80 -p summarise"


@pytest.mark.parametrize("typed", TYPED)
def test_a_typed_credential_is_hidden_in_the_command_and_where_it_is_repeated(typed):
    @few
    @given(keys)
    def check(key):
        words = ["server", *shlex.split(typed.format(key))]
        assert key not in redact_command(words)
        assert key not in Secrets(words).redact(f"started with {words}")
        if typed.rstrip("'").endswith((" {}", "={}")):
            assert Secrets(words).redact(f"refused {key}, {quote(key)}") == "refused [hidden], [hidden]"

    check()


@pytest.mark.parametrize(
    "command",
    [
        "npx -y @scope/server@1.2.3 npm:other@2 --port 3000 --model claude-sonnet-4-5-20250929",
        "docker run -u 1000:1000 -e REGION=us-east-1 -e API_KEY image:tag@sha256:0a1b2c3d4e5f",
        "server --no-auth data.db --auth none --max-tokens 4096 --key-file a1b2c3.pem --token-env MY_TOKEN",
        "server --api-key --verbose http://127.0.0.1:3001/run/test-0a1b2c3d4e5f/mcp",
        "host --header 'X-Api-Version: 2024-01-15' '{url}' '{tool}'",
    ],
)
def test_an_ordinary_command_is_left_alone(command):
    assert redact_command(shlex.split(command)) == command
    assert not Secrets(shlex.split(command))


@given(
    st.sampled_from(["X-Api-Version", "X-Format", "X-Api-Key", "Authorization", "DEBUG"]),
    st.sampled_from(["1", "text", "true", "json", "2.0", "none"]),
)
def test_a_common_value_alters_nothing_under_any_name(name, value):
    data = {"text": ["1 of 1 tool", "text", "true", "application/json", "2.0", "none"]}
    assert Secrets(settings={name: value}).redact(data) == data


@pytest.mark.parametrize("value", ["application/json", "2025-11-25", "markdown", "acme-production", "Claude-User/1.0"])
def test_an_ordinary_header_is_no_credential(value):
    assert not Secrets(settings={"X-Custom": value})


def test_of_our_own_environment_only_the_credentials_count():
    inherited = {"PWD": "/srv/a1b2c3d4", "COMMIT": "0a1b2c3d4e5f", "DB_PASSWORD": "postgres", "GH_TOKEN": "z9y8x7w6"}
    said = "/srv/a1b2c3d4 0a1b2c3d4e5f postgres "
    assert Secrets(inherited=inherited).redact(said + "z9y8x7w6") == said + "[hidden]"


def test_types_stay_and_a_contract_keeps_its_words():
    value = {"password": 8675309, "tokens": 1523, "auth": {"type": "oauth2", "value": "a1b2c3d4e5", "on": True}}
    assert redact(value) == value | {"password": 0, "auth": {"type": "[hidden]", "value": "[hidden]", "on": True}}
    assert Secrets().redact(value, is_contract=True)["auth"] == {"type": "oauth2", "value": "[hidden]", "on": True}


def test_only_the_hidden_part_of_a_text_may_differ():
    assert could_be_same("for [hidden] only", "for a1b2c3 only") and could_be_same("a1b2c3", "[hidden]")
    for other in ("for a1b2c3 too", "to a1b2c3 only", "for  only", "for a and for b only", "for admins only"):
        assert not could_be_same("for [hidden] only", other)
    for more in ("[hidden]&v=2", "a1b2c3&v=2", "[hidden] deprecated", "https://other.example"):
        assert not could_be_same("?key=[hidden]", f"?key={more}")


def test_a_contract_keeps_what_only_describes_a_credential():
    auth = {"auth": {"scopes": ["s3bucket1read"], "clientId": "a1b2c3d4e5"}}
    assert Secrets().redact(auth, is_contract=True) == auth
