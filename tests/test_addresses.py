import pytest

from debug_server.addresses import is_loopback, may_fetch, reaches_this_machine, with_scheme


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


@pytest.mark.parametrize(
    ("addresses", "by_anyone", "by_this_machine"),
    [
        ("93.184.216.34 2606:4700::1111 ::ffff:93.184.216.34 64:ff9b::5db8:d822", True, True),
        ("127.0.0.1 127.9.9.9 0.0.0.0 ::1 :: ::ffff:127.0.0.1 ::7f00:1 2002:7f00:1:: 64:ff9b::7f00:1", False, True),
        ("10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd00::1 fec0::1 ::ffff:10.0.0.1", False, True),
        ("169.254.0.7 ::ffff:169.254.0.7 fe80::1%eth0 224.0.0.1 ff02::1", False, False),
    ],
)
def test_which_addresses_may_be_fetched(addresses, by_anyone, by_this_machine):
    for address in addresses.split():
        assert may_fetch(address, allow_private=False) == by_anyone, address
        assert may_fetch(address, allow_private=True) == by_this_machine, address
