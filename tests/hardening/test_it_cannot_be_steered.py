"""A URL from a provider leads neither into the user's network nor away with the user's credentials."""

import anyio
import pytest

from tests.engine.toy import judged, scripted
from wireproof import Url
from wireproof.wire.origins import permitted_address

REMOTE = "https://provider.invalid/"  # never contacted: these runs only follow what it is said to have supplied


def resolving_to(*addresses):
    async def resolver(host):
        return list(addresses)

    return resolver


def fetching(url, resolver=None, method="GET", **options):
    async def fetch(run):
        run.http.resolver = resolver or resolving_to()
        return f"HTTP {(await run.http.request(method, url, **options)).status}"

    return fetch


def ok(request):
    return 200, {}, b"{}"


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.0.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "fe80::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_no_private_address_is_permitted_even_beside_a_public_one(address):
    def permitted(*addresses):
        return anyio.run(lambda: permitted_address("keys.invalid", loopback=False, resolver=resolving_to(*addresses)))

    assert permitted("93.184.216.34") == "93.184.216.34"
    assert permitted(address) is None
    assert permitted("93.184.216.34", address) is None


@pytest.mark.parametrize("host", ["127.0.0.1", "rebound.invalid"])
def test_a_remote_provider_cannot_send_us_to_loopback(host):
    with scripted(ok) as server:
        result = judged(fetching(server.url.replace("127.0.0.1", host), resolving_to("127.0.0.1")), REMOTE)
    assert (result.status, server.requests) == ("not_tested", [])
    assert "leads into a private network" in result.evidence


def test_the_vetted_address_is_the_one_connected_to():
    with scripted(ok) as home, scripted(ok) as other:
        url = other.url.replace("127.0.0.1", "keys.invalid")
        assert judged(fetching(url, resolving_to("127.0.0.1")), home.url).evidence == "HTTP 200"
    assert other.requests[0].headers["host"].startswith("keys.invalid:")


def test_a_file_url_is_never_read(tmp_path):
    assert "is not an HTTP URL" in judged(fetching((tmp_path / "secret").as_uri()), REMOTE).evidence


def test_a_fixture_keeps_to_its_own_origin():
    with scripted(ok) as home, scripted(ok) as other:
        assert judged(fetching(other.url), Url(home.url, fixture=True)).status == "not_tested"
    assert other.requests == []


def test_credentials_do_not_follow_a_redirect_to_another_origin():
    with scripted(ok) as other, scripted(lambda request: (302, {"location": other.url}, b"")) as home:
        fetch = fetching(home.url, headers={"Authorization": "Bearer from-a-variable"})
        assert judged(fetch, home.url, headers={"X-Api-Key": "from-the-user"}).evidence == "HTTP 200"
    assert {"authorization", "x-api-key"} <= home.requests[0].headers.keys()
    assert not {"authorization", "x-api-key"} & other.requests[0].headers.keys()


def test_a_body_does_not_follow_a_redirect_to_another_origin():
    with scripted(ok) as other, scripted(lambda request: (307, {"location": other.url}, b"")) as home:
        assert "another origin" in judged(fetching(home.url, method="POST", json={}), home.url).evidence
    assert other.requests == []


def test_retry_after_is_honoured_and_a_gateway_error_is_not_retried():
    statuses = iter([429, 200, 502])
    with scripted(lambda request: (next(statuses), {"retry-after": "0"}, b"")) as server:
        post = fetching(server.url, method="POST", json={})
        assert judged(post, server.url).evidence == "HTTP 200"
        assert judged(post, server.url).owner == "network"
    assert len(server.requests) == 3
