import pytest

from debug_server.addresses import is_loopback, reaches_this_machine, with_scheme


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" localhost:3001/mcp\r\n", "http://localhost:3001/mcp"),
        ("3001", "http://localhost:3001"),
        ("App.LocalHost", "http://App.LocalHost"),
        ("[::1]/mcp", "http://[::1]/mcp"),
        ("0.0.0.0/mcp", "http://0.0.0.0/mcp"),
        ("192.168.1.5", "http://192.168.1.5"),
        ("server:8000/mcp", "http://server:8000/mcp"),
        ("example.com/mcp/", "https://example.com/mcp/"),
        ("localhost.example.com", "https://localhost.example.com"),
        ("example.com:443", "https://example.com:443"),
        ("example.com:8443/mcp", "https://example.com:8443/mcp"),
        ("HTTP://Example.com/MCP", "HTTP://Example.com/MCP"),
    ],
)
def test_an_address_as_people_type_it(typed, meant):
    assert with_scheme(typed) == meant


@pytest.mark.parametrize(
    ("name", "loopback", "reaches"),
    [
        ("localhost", True, True),
        ("app.localhost", True, True),
        ("127.0.0.2", True, True),
        ("::1", True, True),
        ("0.0.0.0", False, True),
        ("::", False, True),
        ("localhost.example.com", False, False),
        ("192.168.1.5", False, False),
        ("", False, False),
    ],
)
def test_every_interface_is_not_loopback(name, loopback, reaches):
    assert (is_loopback(name), reaches_this_machine(name)) == (loopback, reaches)
