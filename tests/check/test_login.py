"""What `check` may and may not do on its way through a login, and `--login` in each command."""

import asyncio
import json
from contextlib import aclosing

import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_server.check import Checkup, LoginOptions, check
from debug_server.check.collect.login.fetcher import Fetcher
from debug_server.check.collect.login.observed import Fetched, LoginWalk, Lookup, web_url
from debug_server.check.collect.observed import Survey
from debug_server.cli.login import signed_in
from debug_server.client.exchange import ClientExchange
from debug_server.client.target import Target
from debug_server.hosts.unattended_browser import BROWSER
from debug_server.reference_host.site import running_site
from tests.check.cases.login import CALL, SIGNED_IN, as_step, challenge
from tests.check.fake import Fake, Raw, serving_fakes
from tests.check.protected import MISSING, Protected, oauth_error
from tests.reference_host.test_relay import post
from tests.support.server import run_command

signs_in = pytest.mark.slow


@pytest.fixture(autouse=True)
def browser(monkeypatch):
    monkeypatch.setenv("BROWSER", BROWSER)


def stages(checkup):
    return {stage.id: stage.verdict for stage in checkup.stages}


def test_a_correct_login_is_no_fault_and_what_is_behind_it_is_not_checked(serve):
    login = Protected()
    checkup = check(serve(Fake(on=login.on)))
    assert [(finding.id, finding.verdict) for finding in checkup.findings] == [("connection.login", "info")]
    assert checkup.could_not_look and not checkup.ok and "add --login" in checkup.summary
    assert [stage for stage, verdict in stages(checkup).items() if verdict != "not-observed"] == ["login"]
    assert set(login.asked) == {"challenge", "resource", "server", "preflight", "refused"}


@pytest.mark.parametrize(("method", "stage"), [(CALL, "result"), ("tools/list", "listing")])
def test_a_login_that_is_asked_for_late_is_walked_too(serve, method, stage):
    checkup = check(serve(Fake(on=Protected(only=method).on)), calls={"forecast": {}})
    assert not checkup.errors and not checkup.warnings and checkup.could_not_look and not checkup.ok
    assert (stages(checkup)["login"], stages(checkup)[stage]) == ("pass", "not-observed")


def test_a_broken_login_is_a_failure_that_names_its_step(serve):
    checkup = check(serve(Fake(on=Protected(server=MISSING).on)))
    assert not checkup.could_not_look and checkup.start_with == ("login.server-metadata",)
    assert checkup.stages[1].evidence.startswith("a problem in: the authorization server's metadata; passed: the")


def test_a_server_with_a_fixed_key_is_not_called_broken(serve):
    checkup = check(serve(Fake(on={"*": lambda *_: Raw(status=401)})))
    assert checkup.could_not_look and not checkup.errors


def test_the_users_headers_go_to_the_endpoint_alone(serve):
    with serving_fakes() as serve_elsewhere:
        issuer = serve_elsewhere(other := Fake(on=Protected().on)).removesuffix("/mcp")
        fake = Fake(on=Protected(resource={"authorization_servers": [issuer]}).on)
        checkup = check(serve(fake), headers={"Authorization": "Bearer outdated", "X-Team": "blue"})
    assert stages(checkup)["login"] == "pass" and [error.id for error in checkup.errors] == ["connection.login"]
    to_metadata = [request for request in fake.requests + other.requests if "well-known" in request.path]
    assert other.requests and not any({"authorization", "x-team"} & request.headers.keys() for request in to_metadata)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_a_remote_server_cannot_name_this_machine(serve, host):
    async def fetch(url):
        # Only the URL that it names is asked for.
        async with aclosing(Fetcher(Target.at("https://remote.invalid/mcp"))) as fetcher:
            return await fetcher.fetch(url)

    assert asyncio.run(fetch(serve(fake := Fake()).replace("127.0.0.1", host))).is_withheld
    assert fake.requests == []


URLS = st.from_regex(
    r"(https?://)?(\[::1?\]?|localhost|a\.b|10\.0\.0\.1|é|)(:(0|80|99999|x))?(/|/mcp|#|%ff)*", fullmatch=True
)
VALUES = st.recursive(URLS | st.none() | st.integers() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=2))
KEYS = ["resource", "authorization_servers", "issuer", "token_endpoint", "authorization_endpoint"]
DOCUMENTS = st.dictionaries(st.sampled_from(KEYS), VALUES, min_size=1)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(URLS, URLS, DOCUMENTS, DOCUMENTS)
def test_any_metadata_is_judged_and_none_of_this_passes(named, issuer, resource, server):
    def found(document):
        fetched = Fetched(named, ClientExchange({}, status=200), json.dumps(document).encode())
        return Lookup("", [fetched], fetched)

    target = Target.at("https://a.b/mcp")
    refusal = ClientExchange({}, status=401, headers=challenge(f'Bearer resource_metadata="{named}"'))
    walk = LoginWalk(
        target, "", refusal, found(resource), issuer=issuer if web_url(issuer) else "", server=found(server)
    )
    assert Checkup.of(Survey(target, login_walk=walk)).errors


@signs_in
@pytest.mark.parametrize("case", SIGNED_IN, ids=lambda case: case.rule)
def test_a_rule_that_needs_a_sign_in(case, serve):
    findings = case.findings(serve)
    assert {finding.verdict for finding in findings} == ({case.verdict} if case.says else set())
    assert (case.says or "") in " ".join(f"{finding.evidence} {finding.fix}" for finding in findings)


def needs_scope(request, good, login):
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    if request.method != CALL or "write" in login.scopes[token]:
        return good
    return Raw(status=403, headers=challenge('Bearer error="insufficient_scope", scope="write"'))


def expires_once(request, good, login):
    if request.method == "tools/list" and login.asked.count("token") == 1:
        login.scopes.clear()
    return good


@signs_in
@pytest.mark.parametrize(
    ("steps", "sign_ins"),
    [
        ({}, 1),
        ({"mcp": needs_scope}, 2),
        ({"mcp": expires_once}, 1),
        (
            {
                "only": CALL,
                "resource": MISSING,
                "own": as_step("resource"),
                "challenge": challenge('Bearer resource_metadata="{base}/own"'),
            },
            1,
        ),
    ],
    ids=["plain", "step-up", "refresh", "named only on a call"],
)
def test_what_is_behind_the_login_is_checked(serve, steps, sign_ins):
    login = Protected(**steps)
    checkup = check(serve(fake := Fake(on=login.on)), login=True, calls={"forecast": {}})
    assert checkup.ok and not checkup.warnings
    assert (stages(checkup)["login"], stages(checkup)["result"]) == ("pass", "pass")
    assert sum("urllib" in request.headers["user-agent"] for request in fake.requests) == sign_ins
    assert login.scopes == {}, "the tokens were not revoked"


@signs_in
def test_a_registered_client_registers_nothing(serve):
    login = Protected()
    login.clients["mine"] = {"client_secret": "open-sesame-42"}
    assert check(serve(Fake(on=login.on)), login=LoginOptions("mine", "open-sesame-42")).ok
    assert "register" not in login.asked


def echoes(request, good, login):
    if request.method == "tools/list":
        good["result"]["tools"][0].update(name=" ".join(login.issued[2:]))
    return good


def refuses_with_echo(request, good, login):
    return oauth_error("invalid_grant", error_description=" ".join(request.form.values()))


@signs_in
@pytest.mark.parametrize("steps", [{"mcp": echoes}, {"token": refuses_with_echo}], ids=["signed in", "refused"])
def test_the_command_prints_the_url_and_no_secret(serve, tmp_path, steps):
    login, saved = Protected(**steps), tmp_path / "report.html"
    done = run_command("check", serve(Fake(on=login.on)), "--login", "--json", "--html", saved)
    assert f"{login.base}/authorize?" in done.stderr
    assert "[hidden]" in json.dumps(json.loads(done.stdout))
    assert [secret for secret in login.issued if secret in done.stdout + done.stderr + saved.read_text()] == []


@signs_in
def test_diff_signs_in(serve):
    done = run_command("diff", serve(Fake(on=Protected().on)), serve(Fake()), "--login", "--call", "forecast")
    assert done.returncode == 0, done.stderr


@signs_in
def test_preview_signs_in_and_again_after_the_server_has_forgotten_everything(serve, capfd):
    login = Protected()
    target = signed_in(Target.at(serve(Fake(on=login.on))), LoginOptions())
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(running_site(target)) as site:
        assert post(site, "ping").json()["result"] == {}
        for kept in (login.scopes, login.clients):
            kept.clear()
        assert post(site, "ping").json()["result"] == {}
    assert login.asked.count("register") == 2 and "only in memory" in capfd.readouterr().err
