import pytest

from lookalike import Collection, LookalikeError, UsageError
from lookalike.web.server import Server, token_for
from tests.drawings import characters

TOKEN = "0123456789abcdef"


@pytest.fixture
def glyphs():
    return Collection(characters(3))


def test_only_loopback_names_are_answered(serve, glyphs):
    client = serve(glyphs)
    for host in ("localhost:1", "127.0.0.1", "[::1]:8000", "LOCALHOST"):
        assert client.get("", headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "a@localhost", "[", ""):
        assert client.get("", headers={"Host": host}).status_code == 403


def test_other_origins_get_nothing_but_the_page(serve, glyphs, tmp_path):
    client = serve(glyphs, votes=tmp_path / "votes.csv")
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.post("api/vote?winner=0&loser=1", headers=headers).status_code == 403
        assert client.get("api/thumbnail?id=0", headers=headers).status_code == 403
    assert not (tmp_path / "votes.csv").exists()
    linked = client.get("", headers={"Sec-Fetch-Site": "cross-site"})
    assert "frame-ancestors 'none'" in linked.raise_for_status().headers["content-security-policy"]
    assert client.post("api/search?id=0", headers={"Origin": str(client.base_url).rstrip("/")}).status_code == 200


def test_a_token_is_needed_for_all_but_the_static_files(serve, glyphs):
    client = serve(glyphs, token=TOKEN)
    for path in ("", "api/status", "api/images?token=wrong", "api/images?token=%C3%A9"):
        assert client.get(path).status_code == 401
    assert client.get(client.page_url).status_code == 200
    assert client.get("api/images", headers={"Authorization": f"Bearer {TOKEN}", "Host": "my-pc"}).status_code == 200
    assert client.get("static/main.js").status_code == 200


def test_any_address_but_loopback_gets_a_token():
    assert [token_for(host, None) for host in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    assert len({token_for(host, None) for host in ("", "0.0.0.0", "::", "my-pc")} - {None}) == 4
    with pytest.raises(UsageError, match="at least 16"):
        token_for("0.0.0.0", "")


def test_a_busy_port_is_named(serve, glyphs):
    with pytest.raises(LookalikeError, match="another --port"):
        Server(glyphs, port=serve(glyphs).base_url.port)
