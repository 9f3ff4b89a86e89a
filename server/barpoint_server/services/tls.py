"""A server's certificate and key. gRPC would not say what is wrong with them, so `ssl` does."""

import codecs
import contextlib
import ssl
from pathlib import Path
from typing import NoReturn

from barpoint_referee.errors import InputError

_BAD_DATES = {9: "is not valid yet", 10: "has expired"}  # by OpenSSL's verification code


def read_key_pair(cert: str, key: str) -> tuple[bytes, bytes]:
    """The key and the certificate chain, as gRPC takes them. Raises InputError."""
    chain, secret = _read(cert, "certificate"), _read(key, "key")
    client, server = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
    )
    try:
        client.load_verify_locations(cert)
    except ssl.SSLError:
        raise InputError(f"{cert} is not a certificate in PEM form") from None

    def ask_password() -> NoReturn:
        raise InputError(f"the key {key} has a password: save a copy without, with openssl pkey")

    try:
        server.load_cert_chain(cert, key, ask_password)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise InputError(f"{key} is not the key of the certificate {cert}") from None
        if error.reason == "EE_KEY_TOO_SMALL":
            raise InputError(f"the key {key} is too short to be safe: make another") from None
        raise InputError(f"{key} is not a private key in PEM form") from None
    if fault := _bad_dates(client, server):
        raise InputError(f"the certificate {cert} {fault}: make another")
    return secret, chain


def _read(path: str, what: str) -> bytes:
    try:
        return Path(path).read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {error.strerror}") from None


def _bad_dates(client: ssl.SSLContext, server: ssl.SSLContext) -> str | None:
    """Shake hands in memory, which is the only way that `ssl` shows a certificate's dates."""
    client.check_hostname = False
    client.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    caller, callee = client.wrap_bio(down, up), server.wrap_bio(up, down, server_side=True)
    try:
        for side in (caller, callee, caller):
            with contextlib.suppress(ssl.SSLWantReadError):
                side.do_handshake()
    except ssl.SSLCertVerificationError as error:
        return _BAD_DATES.get(error.verify_code)  # all else is for each bot to judge
    return None
