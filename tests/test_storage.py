import bz2
import glob
import gzip
import lzma

import pytest
from backports import zstd

from xsrl_core import manifest, storage
from xsrl_core.errors import InputError
from xsrl_core.manifest import Output

CODECS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd, "GZ": gzip}


@pytest.mark.parametrize("suffix", CODECS)
def test_compression_follows_the_name(write, suffix):
    path = write(f"a.{suffix}", CODECS[suffix].compress("ä\nb\n".encode()))
    assert list(storage.lines(path)) == ["ä", "b"]
    storage.write_bytes(path, b"c\n")
    assert list(storage.lines(path)) == ["c"]


@pytest.mark.parametrize("suffix", ["txt", "gz", "bz2", "xz", "zst"])
def test_text_is_written_found_and_read_on_any_file_system(root, suffix):
    storage.write_bytes(path := f"{root}/folder/a.{suffix}", b"a\r\nb\n")
    assert storage.expand([f"{glob.escape(root)}/*/a.*"]) == [path]
    assert list(storage.lines(path)) == ["a", "b"]


@pytest.mark.parametrize("suffix", CODECS)
def test_a_file_cut_short_is_refused(write, suffix):
    whole = CODECS[suffix].compress(b"".join(b"%d\n" % n**3 for n in range(90_000)))
    with pytest.raises(InputError, match=r"a\.\w+: cannot be read"):
        list(storage.lines(write(f"a.{suffix}", whole[: len(whole) // 2])))


def test_only_a_line_feed_ends_a_line(write):
    path = write("a", "\ufeffa\rb\x85c\u2028d\r\ne")
    assert list(storage.lines(path)) == ["a\rb\x85c\u2028d", "e"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ok\nGrüße\n".encode("latin-1"), "line 2: not UTF-8"),
        ("ok\n".encode("utf-16"), "line 1: not UTF-8"),
        ("ok\n".encode("utf-16-le"), "line 1: not UTF-8"),
        (b"a" * storage.MAX_LINE_BYTES, "line 1: longer than 16 MB"),
    ],
    ids=["latin-1", "utf-16", "utf-16-le", "endless"],
)
def test_unreadable_text_names_its_line(write, content, message):
    with pytest.raises(InputError, match=message):
        list(storage.lines(write("a", content)))


def test_a_failed_write_leaves_the_old_file(write, tmp_path):
    path = write("a", "old")
    with pytest.raises(ZeroDivisionError), storage.writing(path) as file:
        file.write(b"new")
        raise ZeroDivisionError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def finish(home, **files):
    folder = manifest.new_attempt(home)
    for name, content in files.items():
        storage.write_bytes(f"{folder}/part/{name}", content)
    output = Output.seal(folder, {"rows": 1})
    manifest.make_current(home, output)
    return output


def test_only_a_whole_sealed_attempt_counts(root):
    storage.write_bytes(f"{manifest.new_attempt(root)}/part/a", b"unfinished")
    assert manifest.current(root) is None
    output = finish(root, a=b"12")
    assert manifest.current(root) == output
    assert manifest.finished(root) == [output]
    storage.write_bytes(output.path("part/a"), b"1")
    assert manifest.current(root) is None
    assert manifest.finished(root) == []


@pytest.mark.parametrize("name", ["current.json", "manifest.json"])
def test_work_is_done_again_if_a_power_cut_emptied_its_record(root, name):
    output = finish(root, a=b"1")
    storage.write_bytes(f"{root if name == 'current.json' else output.folder}/{name}", b"")
    assert manifest.current(root) is None


def test_what_a_lost_task_left_is_no_part_of_a_table(root):
    output = finish(root, **{"a": b"1", "_temporary/0/attempt_1/a": b"1"})
    assert output.table("part") == [output.path("part/a")]


def test_publishing_removes_only_what_it_published(root):
    finish(f"{root}/one", a=b"1", b=b"1").publish("part", f"{root}/out")
    storage.write_bytes(f"{root}/out/notes", b"mine")
    finish(f"{root}/two", b=b"2").publish("part", f"{root}/out")
    assert set(storage.sizes(f"{root}/out")) == {"b", "notes", "manifest.json"}
    assert storage.read_bytes(f"{root}/out/b") == b"2"


def test_publishing_never_overwrites_a_file_of_the_users(root):
    storage.write_bytes(f"{root}/out/a", b"mine")
    with pytest.raises(InputError, match="xsrl did not write this"):
        finish(f"{root}/one", a=b"1").publish("part", f"{root}/out")
    assert storage.read_bytes(f"{root}/out/a") == b"mine"


def test_a_later_format_is_refused(root):
    storage.write_json(f"{root}/manifest.json", {"format": 99})
    with pytest.raises(InputError, match="format version 99"):
        Output.open(root)


@pytest.mark.parametrize("suffix", CODECS)
def test_a_file_with_damage_inside_is_refused(write, suffix):
    whole = CODECS[suffix].compress(b"".join(b"%d\n" % n**3 for n in range(9000)))
    with pytest.raises(InputError, match=r"a\.\w+"):
        list(storage.lines(write(f"a.{suffix}", whole[:12] + b"\xff" * 99 + whole[111:])))
