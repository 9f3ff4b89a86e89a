"""TLS, and the rules beyond loopback. Only loopback is ever bound."""

import datetime
import functools
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization

from barpoint_referee.errors import InputError
from barpoint_server.store.tokens import Tokens
from barpoint_server.support.listening import Address, ListenConfig
from tests.support import local_referee
from tests.support.commands import Shell
from tests.support.samples import SAMPLES, sample_command
from tests.support.tls import make_certificate


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """A server with TLS, and the variables of a bot for each sample."""
    shell = Shell(tmp_path_factory.mktemp("tls"))
    try:
        certificate = make_certificate(shell.folder)
        bots = shell.json("bots", "add", *SAMPLES)["bots"]
        address = shell.serve(*certificate.flags, "--clock", "none").address
        common = {"BARPOINT_SERVER": address, "BARPOINT_CA": certificate.ca}
        yield {bot["name"]: common | {"BARPOINT_TOKEN": bot["token"]} for bot in bots}
    finally:
        shell.close()


@pytest.mark.parametrize("language", SAMPLES)
@pytest.mark.samples
def test_a_sample_plays_a_built_in_bot_with_a_token_over_tls(secure, shell, language):
    env = secure[language]
    bot = shell.start_program(*sample_command(language), "grasshopper", "random", env=env)
    assert bot.wait() == 0, bot.stderr
    (match,) = shell.json("list", "--bot", language, env=env)["matches"]
    assert match["ended"]["ending"] == "ENDING_NORMAL"


def test_a_port_with_tls_takes_no_plain_connection(secure, connect):
    assert connect(secure["go"]["BARPOINT_SERVER"], "plain").status[0].name == "UNAVAILABLE"


def test_started_bots_play_in_a_run_with_tls(shell):
    flags = make_certificate(shell.folder).flags
    played = shell.json("match", "grasshopper", "random", "random", "--matches", 1, *flags)
    assert played["endings"] == {"normal": 1}


def test_beyond_loopback_every_bot_needs_a_token_on_both_ports(monkeypatch, tmp_path, connect):
    monkeypatch.setattr(Address, "is_loopback", False)
    monkeypatch.setattr(
        local_referee, "ListenConfig", functools.partial(ListenConfig, insecure=True)
    )
    with local_referee.LocalReferee(tmp_path) as referee:
        (ann,) = Tokens(referee.database).add(["ann"])
        assert referee.address != referee.server.endpoint.server
        for address in (referee.address, referee.server.endpoint.server):
            code, details = connect(address, "guest").status
            assert code.name == "UNAUTHENTICATED"
            assert "every bot needs a token" in details
            assert connect(address, "", token=ann.token).welcome.name == "ann"


def test_beyond_loopback_tls_will_do_in_place_of_insecure(monkeypatch, tmp_path):
    monkeypatch.setattr(Address, "is_loopback", False)
    certificate = make_certificate(tmp_path)
    ListenConfig(tls_cert=certificate.cert, tls_key=certificate.key).check()
    with pytest.raises(InputError, match="give --tls-cert and --tls-key, or --insecure"):
        ListenConfig().check()


@pytest.mark.parametrize(
    ("cert", "key", "words"),
    [
        ("good-cert.pem", "", "needs both"),
        ("", "good-key.pem", "needs both"),
        ("missing.pem", "good-key.pem", "cannot read the certificate missing.pem: No such file"),
        ("good-cert.pem", ".", "cannot read the key .: Is a directory"),
        ("good-key.pem", "good-cert.pem", "good-key.pem is not a certificate"),
        ("good-cert.pem", "good-ca.pem", "good-ca.pem is not a private key"),
        ("good-cert.pem", "old-key.pem", "old-key.pem is not the key of the certificate"),
        ("good-cert.pem", "locked.pem", "locked.pem has a password"),
        ("old-cert.pem", "old-key.pem", "old-cert.pem has expired"),
    ],
)
def test_a_bad_certificate_or_key_is_named_with_its_fault(monkeypatch, tmp_path, cert, key, words):
    monkeypatch.chdir(tmp_path)
    good = make_certificate(tmp_path, "good")
    make_certificate(tmp_path, "old", not_after=datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))
    locked = serialization.load_pem_private_key(Path(good.key).read_bytes(), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"password"),
    )
    Path("locked.pem").write_bytes(locked)
    with pytest.raises(InputError, match=words):
        ListenConfig(tls_cert=cert, tls_key=key).check()
