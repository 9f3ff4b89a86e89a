"""Certificates for a referee on 127.0.0.1."""

from typing import NamedTuple

import trustme


class Certificate(NamedTuple):
    """The paths of the PEM files. Clients trust `ca`."""

    ca: str
    cert: str
    key: str

    @property
    def flags(self):
        return "--tls-cert", self.cert, "--tls-key", self.key


def make_certificate(folder, name="referee", **options):
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1", **options)
    made = Certificate(*(str(folder / f"{name}-{part}.pem") for part in Certificate._fields))
    authority.cert_pem.write_to_path(made.ca)
    issued.cert_chain_pems[0].write_to_path(made.cert)
    issued.private_key_pem.write_to_path(made.key)
    return made
