import bz2
import gzip
import io
import lzma
import zlib

import lz4.frame
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.readers.samples import counts, lines, read, tarred, user, v1, zipped
from tweetlab.base import compression
from tweetlab.readers import containers
from tweetlab.readers.batch import Batch
from tweetlab.readers.document import HEAD_BYTES
from tweetlab.readers.files import read_file

POSTS = lines(*(v1(number, f"Post {number**7}") for number in range(2000)))
COMPRESS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": compression.zstd.compress,
    "lz4": lz4.frame.compress,
}
PACK = COMPRESS | {
    "zip": lambda data: zipped({"a/b.json": data}),
    "tar": lambda data: tarred({"a/b.json": data}),
    "stream grab": lambda data: tarred({"01/00.json.bz2": bz2.compress(data)}),
    "zip in tar.gz": lambda data: gzip.compress(tarred({"a.zip": zipped({"b.gz": gzip.compress(data)})})),
}


@pytest.mark.parametrize("kind", PACK)
def test_each_container_is_told_by_content(kind):
    assert read(PACK[kind](POSTS)).posts().equals(read(POSTS).posts())


@pytest.mark.parametrize("kind", COMPRESS)
def test_streams_that_were_appended_are_all_read(kind):
    assert counts(read(COMPRESS[kind](lines(v1(0))) + COMPRESS[kind](lines(v1(1))))) == (2, 0, 0)


@pytest.mark.parametrize("kind", PACK)
def test_a_container_cut_short_says_so(kind):
    packed = PACK[kind](POSTS)
    batch = read(packed[: len(packed) // 2 if kind != "stream grab" else 2000])
    assert batch.tally.rejected and "cut short" in batch.tally.notes[0].text


def test_a_gzip_cut_short_keeps_every_whole_line(load):
    cut = gzip.compress(POSTS)[:20_000]
    with pytest.warns(tl.TweetlabWarning, match="1 record was rejected"):
        corpus = load(cut)
    assert len(corpus) == zlib.decompressobj(31).decompress(cut).count(b"\n") > 0
    assert "cut short" in corpus.audit["note"][0]


@given(st.lists(st.tuples(st.binary(max_size=40), st.integers(0, 3)), min_size=1), st.integers(1, 60))
def test_gzip_members_and_padding_may_end_anywhere(members, size):
    class Trickle(io.BytesIO):
        def read(self, _):
            return super().read(size)

    reader = compression.COMPRESSIONS["gzip"].reader(
        Trickle(b"".join(gzip.compress(data * 9) + bytes(zeros) for data, zeros in members))
    )
    assert b"".join(iter(lambda: reader.read1(size), b"")) == b"".join(data * 9 for data, _ in members)


def test_a_gzip_with_a_wrong_checksum_says_so():
    assert "damaged" in read(gzip.compress(POSTS)[:-8] + bytes(8)).tally.notes[0].text


@pytest.mark.parametrize("end", [1024, 1100])
def test_a_tar_cut_between_members_says_so(end):
    batch = read(tarred({"a": lines(v1(0)), "b": lines(v1(1))})[:end])
    assert counts(batch) == (1, 0, 1)


def test_a_zip_whose_index_hides_a_member_says_so():
    content = bytearray(zipped({"a": lines(v1(0)), "b": lines(v1(1))}))
    content[content.index(b"PK\x01\x02") + 32] = 200  # the length of the first entry's comment
    assert counts(read(bytes(content))) == (1, 0, 1)


def test_a_damaged_member_costs_that_member_and_is_named():
    batch = read(tarred({"a.zip": zipped({"x": POSTS})[:20], "b.gz": b"\x1f\x8b junk", "c": lines(v1())}))
    assert counts(batch) == (1, 0, 2)
    assert [reject.member for reject in batch.tally.rejects] == ["a.zip", "b.gz"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_members_are_never_written_to_the_paths_that_they_name(load, tmp_path, pack):
    members = {
        "../out.json": lines(v1(0)),
        f"{tmp_path}/out.json": lines(v1(1)),
        "__MACOSX/._a": lines(v1(2)),
    }
    assert len(load(pack(members))) == 2
    assert not list(tmp_path.rglob("out.json"))


def test_a_file_that_expands_past_the_limit_is_refused():
    batch = read(bz2.compress(lines(v1()) + b" " * (8 << 20), 1) * 200)
    assert "expands over the limit" in batch.tally.rejects[-1].reason


def test_archives_nested_past_the_limit_are_refused():
    content = lines(v1())
    for _ in range(containers.MAX_DEPTH):
        content = gzip.compress(content)
    assert counts(read(content)) == (1, 0, 0)
    assert "nested over the limit" in read(gzip.compress(content)).tally.rejects[0].reason


def test_a_failing_disk_is_not_taken_for_damage():
    class Failing(io.BytesIO):
        def read(self, size):
            if size == HEAD_BYTES:
                return super().read(size)
            raise OSError(5, "Input/output error")

    with pytest.raises(OSError, match="Input/output"):
        read_file("a", Failing(gzip.compress(POSTS)), Batch())


def test_strays_beside_the_posts_are_listed_in_the_audit(load):
    strays = {"README.md": b"# Rain\n\nPosts about rain.\n", "users.json": lines(user("bo")), "empty": b""}
    audit = load(named=strays | {"posts.json": lines(v1())}).audit
    assert sorted(audit["format"]) == ["not posts"] * 3 + ["twitter v1.1"]
    assert audit["rejected"].sum() == 0
    assert "README.md" in load(zipped(strays | {"posts.json": lines(v1())})).audit["note"][0]
