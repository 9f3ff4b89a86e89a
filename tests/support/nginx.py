"""nginx on loopback, in a folder of its own, with the settings that the manual gives."""

import contextlib
import os
import re
import shutil
import socket

import pytest

from tests.support.commands import ROOT, Process, wait_until


def _block_in(page):
    text = (ROOT / f"docs/reference/{page}.md").read_text(encoding="utf-8")
    (block,) = re.findall(r"```nginx\n(.*?)```", text, re.DOTALL)
    return block


DOCUMENTED, FOR_THE_PAGE = _block_in("operations"), _block_in("web-page")
_TEMPORARY = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@contextlib.contextmanager
def nginx(folder, upstream, certificate, block=DOCUMENTED, address=None):
    """Yields its address. Only the block's addresses and certificate are changed."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        pytest.skip("it needs nginx, which is not installed")
    address = address or free_address()
    changes = {
        "listen 443 ": f"listen {address} ",
        "127.0.0.1:8080" if block == FOR_THE_PAGE else "127.0.0.1:50051": upstream,
        "/etc/barpoint/cert.pem": certificate.cert,
        "/etc/barpoint/key.pem": certificate.key,
    }
    for documented, here in changes.items():
        assert documented in block
        block = block.replace(documented, here)
    prefix = folder / "nginx"
    prefix.mkdir()
    paths = "".join(f"{kind}_temp_path {kind};\n" for kind in _TEMPORARY)
    (prefix / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr;\n"
        f"events {{}}\nhttp {{\naccess_log off;\n{paths}{block}}}\n"
    )
    command = [program, "-p", prefix, "-c", "nginx.conf"]
    with contextlib.closing(Process(command, prefix)) as process:
        # It writes this file once it listens.
        wait_until(lambda: (prefix / "nginx.pid").exists() or process.popen.poll(), "nginx")
        assert process.popen.poll() is None, process.stderr
        yield address
