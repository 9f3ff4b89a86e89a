"""A bot has one digest however it is packed, and a hostile archive is refused by name."""

import gzip
import hashlib
import io
import os
import stat
import struct
import tarfile
import tracemalloc
import warnings
import zipfile

import pytest

from barpoint_referee.errors import InputError
from barpoint_server.bots.folders import members
from barpoint_server.bots.folders.source import MOST_BYTES, MOST_FILES, read_source
from tests.support.commands import BARPOINT, as_a_user

BOT = {"bot.py": b"print(1)\n", "data/caf\u00e9.txt": b"weights", "data/empty": b""}
LITTER = ["__MACOSX/._bot.py", "data/.DS_Store", "._x", ".git/HEAD", "data/__pycache__/x.pyc"]
LITTER += ["venv/bin/python", "node_modules/.bin/acorn"]
LITTER += [".venv/bin/python", "barpoint.db-wal", "barpoint-logs/a.log"]


def folder(path, files):
    for name, data in files:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)
    return path


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    path = path.with_suffix(".zip")
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(path, "w", method) as archive:
        for name, data in files:
            archive.writestr(name, data)
    return path


def tarred(path, files, tar_format=tarfile.PAX_FORMAT):
    path = path.with_suffix(".tar.gz")
    with tarfile.open(path, "w:gz", format=tar_format) as archive:
        for name, data in files:
            info = name if isinstance(name, tarfile.TarInfo) else header(name, size=len(data))
            archive.addfile(info, io.BytesIO(data))
    return path


def header(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def zip_entry(name, kind):
    info = zipfile.ZipInfo(name)
    info.external_attr = kind << 16
    return info


def patch_index(path, offset, form, value):
    """Change a field of a zip's last entry."""
    data = bytearray(path.read_bytes())
    struct.pack_into(form, data, data.rindex(b"PK\1\2") + offset, value)
    path.write_bytes(data)
    return path


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_source(path)
    assert "\n" not in str(caught.value)
    assert str(path.parent) not in str(caught.value)
    return str(caught.value)


@pytest.fixture
def bot(tmp_path):
    return tmp_path / "bot"


@pytest.fixture
def digest(tmp_path):
    return read_source(folder(tmp_path / "plain", BOT.items())).digest


every_kind = pytest.mark.parametrize("make", [folder, zipped, tarred])
both_archives = pytest.mark.parametrize("make", [zipped, tarred])


def test_the_digest_is_of_names_and_hashes(digest):
    listing = b"".join(n.encode() + b"\0" + hashlib.sha256(BOT[n]).digest() for n in sorted(BOT))
    assert digest == hashlib.sha256(listing).hexdigest()


@every_kind
@pytest.mark.parametrize("prefix", ["", "./", "one/", "./one/two/"])
def test_packing_wrapping_order_and_litter_do_not_count(bot, digest, make, prefix):
    files = [(prefix + name.replace("\u00e9", "e\u0301"), BOT[name]) for name in reversed(BOT)]
    source = read_source(make(bot, files + [(name, b"x") for name in LITTER]))
    assert (source.digest, source.names) == (digest, sorted(BOT))
    assert {name: source.read(name) for name in source.names} == BOT
    assert source.folder == (bot / prefix if make is folder else None)


def test_backslashes_and_empty_folders_do_not_count(bot, digest):
    files = [("w\\" + name.replace("/", "\\"), data) for name, data in BOT.items()]
    assert read_source(zipped(bot, [("/", b""), ("other\\", b""), *files])).digest == digest


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_zips_names_without_the_utf8_flag(bot, digest, encoding):
    letter = "\u00e9".encode(encoding)
    stand_in = "Q" * len(letter)
    path = zipped(bot, [(name.replace("\u00e9", stand_in), data) for name, data in BOT.items()])
    path.write_bytes(path.read_bytes().replace(f"caf{stand_in}".encode(), b"caf" + letter))
    assert read_source(path).digest == digest


@pytest.mark.parametrize("tar_format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_a_tars_long_names(bot, tar_format):
    names = ["a" * 90 + "/" + "b" * 90, "c"]
    assert read_source(tarred(bot, [(name, b"") for name in names], tar_format)).names == names


def test_a_lone_file_is_a_folder_of_that_file(bot):
    lone = read_source(folder(bot, [("a.c", b"x")]) / "a.c")
    assert (lone.digest, lone.names, lone.folder) == (read_source(bot).digest, ["a.c"], None)


@every_kind
def test_a_copy_and_a_pack_have_the_digest(bot, tmp_path, digest, make):
    source = read_source(make(bot, BOT.items()))
    source.copy_to(tmp_path / "copy")
    (tmp_path / "packed.zip").write_bytes(source.pack())
    assert {read_source(tmp_path / name).digest for name in ("copy", "packed.zip")} == {digest}
    assert {stat.S_IMODE((tmp_path / "copy" / name).stat().st_mode) for name in BOT} == {0o755}


@pytest.mark.parametrize("change", [os.remove, lambda path: path.write_text("other")])
def test_files_that_changed_are_not_passed_off(bot, tmp_path, change):
    source = read_source(folder(bot, BOT.items()))
    change(bot / "bot.py")
    for use in (source.pack, lambda: source.copy_to(tmp_path / "copy")):
        with pytest.raises(InputError, match="changed"):
            use()


@both_archives
@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["../x"], "'../x' is outside"),
        (["a/../../x"], "'a/../../x' is outside"),
        ([".git/../../x"], "is outside"),
        (["/top/x"], "'/top/x' is outside"),
        (["C:/x"], "'C:/x' is outside"),
        (["a", "./a"], "two members are called 'a'"),
        (["a/b", "a.c", "a"], "two members are called 'a'"),
        (["\u00e9", "e\u0301"], "two members"),
        (["x" * 256], "255 bytes"),
        (["/".join(["x" * 200] * 3)], "512 for a path"),
        (["a/" * 32 + "x"], "32 levels"),
        ([], "is empty"),
        ([".DS_Store"], "is empty"),
        (["w/inner.zip"], "only another archive, 'inner.zip'"),
    ],
)
def test_bad_names(bot, make, names, message):
    assert message in refusal(make(bot, [(name, b"x") for name in names]))


@pytest.mark.parametrize("name", ["a\\b", "caf\udce9"])
def test_a_name_that_a_zip_could_not_hold(bot, name):
    assert "rename it" in refusal(tarred(bot, [(name, b"")]))


@pytest.mark.parametrize(
    ("make", "entry", "message"),
    [
        (zipped, lambda name: zip_entry(name, stat.S_IFLNK), "'x' is a link"),
        (zipped, lambda name: zip_entry(name, stat.S_IFIFO), "'x' is a device"),
        (tarred, lambda name: header(name, type=tarfile.SYMTYPE), "'x' is a link"),
        (tarred, lambda name: header(name, type=tarfile.LNKTYPE), "'x' is a link"),
        (tarred, lambda name: header(name, type=tarfile.CHRTYPE), "'x' is a device"),
    ],
)
def test_links_and_devices_are_refused_except_in_litter(bot, digest, make, entry, message):
    assert message in refusal(make(bot, [(entry("x"), b"")]))
    assert read_source(make(bot, [(entry(".venv/x"), b""), *BOT.items()])).digest == digest


def test_a_link_to_a_file_in_the_folder_is_that_file(bot):
    (folder(bot, BOT.items()) / "link").symlink_to("bot.py")
    assert read_source(bot).read("link") == BOT["bot.py"]


@pytest.mark.parametrize("target", ["../secret", "data", "missing", "link"])
def test_other_links_in_a_folder(bot, target):
    (folder(bot, [*BOT.items(), ("../secret", b"")]) / "link").symlink_to(target)
    assert "'link' is a link" in refusal(bot)


def test_a_fifo_is_not_opened(bot):
    os.mkfifo(folder(bot, BOT.items()) / "pipe.zip")
    assert "'pipe.zip' is a device" in refusal(bot)
    assert "'pipe.zip' is a device" in refusal(bot / "pipe.zip")


def test_what_cannot_be_read(bot):
    assert "cannot read 'bot'" in refusal(bot)
    assert "make a .zip" in refusal(folder(bot, [("a.RAR", b"Rar!")]) / "a.RAR")
    assert "Deflate" in refusal(zipped(bot, BOT.items(), zipfile.ZIP_BZIP2))
    assert "'a' is encrypted" in refusal(patch_index(zipped(bot, [("a", b"")]), 8, "<H", 1))


def test_an_unreadable_file(shell):
    (folder(shell.folder / "bot", BOT.items()) / "bot.py").chmod(0)
    process = shell.start_program(*as_a_user(), BARPOINT, "check", "bot")
    assert process.wait() != 0
    assert "cannot read 'bot.py'" in process.stderr + process.stdout


@both_archives
def test_an_archive_cut_anywhere_is_refused(bot, make):
    path = make(bot, BOT.items())
    whole = path.read_bytes()
    for length in range(0, len(whole), 3):
        path.write_bytes(whole[:length])
        assert "cut short" in refusal(path)


def test_a_damaged_tar_header_is_not_the_end(bot):
    path = tarred(bot, [("a", b""), ("second", b"")])
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(b"sec", b"xxx")))
    assert "damaged" in refusal(path)


def test_too_many_files(bot):
    files = [(str(number), b"") for number in range(MOST_FILES + 1)]
    assert "10,000 files" in refusal(zipped(bot, files, zipfile.ZIP_STORED))


def test_litter_counts_towards_the_work(bot, monkeypatch):
    monkeypatch.setattr(members, "_MOST_MEMBERS", 5)
    assert "10,000 files" in refusal(tarred(bot, [(".git/x", b"")] * 6))


def test_a_huge_zip_index_is_not_read(bot):
    info = zipfile.ZipInfo("a")
    info.comment = bytes(60_000)
    assert "10,000 files" in refusal(zipped(bot, [(info, b"")] * 150))


@pytest.mark.parametrize(
    ("info", "message"),
    [
        (header("a", size=MOST_BYTES + 1), "256 MiB"),
        (header(".venv/a", size=MOST_BYTES + 1), "256 MiB"),
        (header("a", size=2**30, type=tarfile.XHDTYPE), "headers are over the limit"),
        (header("a", size=-512), "damaged"),
    ],
)
def test_a_tar_is_refused_at_the_header(tmp_path, info, message):
    (tmp_path / "a.tgz").write_bytes(gzip.compress(info.tobuf(tarfile.GNU_FORMAT)))
    assert message in refusal(tmp_path / "a.tgz")


def test_a_large_file_is_refused_unread(bot):
    assert "256 MiB" in refusal(patch_index(zipped(bot, [("a", b"")]), 24, "<I", 2**30))
    os.truncate(folder(bot, [("a", b"")]) / "a", 2**30)
    assert "256 MiB" in refusal(bot)


@pytest.mark.parametrize("declared", [0, 10])
def test_a_false_size_is_found_in_little_memory(bot, declared):
    path = patch_index(zipped(bot, [("a", bytes(2**24))]), 24, "<I", declared)
    tracemalloc.start()
    try:
        assert "damaged" in refusal(path)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()
