from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tweetlab as tl
from tests.samples import corpus_of, tweet
from tests.servers import free_ports, pointed_at
from tweetlab import TweetlabError
from tweetlab.base import s3, storage


@pytest.mark.servers
def test_a_listing_goes_past_1000_keys_and_leaves_out_siblings(bucket):
    wanted = [f"{bucket}/rain/{number:04}.jsonl" for number in range(1010)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda url: s3.put_bytes(url, b"{}\n", False), [*wanted, f"{bucket}/rainbow/a.jsonl"]))
    assert [url for url, _, _ in s3.list_objects(f"{bucket}/rain")] == wanted
    assert [entry[:2] for entry in s3.list_objects(wanted[0])] == [(wanted[0], 3)]


@pytest.mark.servers
def test_an_object_is_overwritten_only_on_request(bucket, tmp_path):
    url = f"{bucket}/#rain/why?.jsonl"
    s3.put_bytes(url, b"first", overwrite=False)
    with pytest.raises(FileExistsError):
        s3.put_bytes(url, b"second", overwrite=False)
    with s3.open_object(url) as stream:
        stream.seek(2)
        assert stream.read() == b"rst"
    s3.put_bytes(url, b"third", overwrite=True)
    s3.download(url, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == b"third"
    s3.delete(url)
    with pytest.raises(OSError, match="why"):
        s3.open_object(url)


def test_errors_name_their_cause(monkeypatch):
    with pointed_at(f"http://127.0.0.1:{free_ports(1)[0]}"):
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        with pytest.raises(OSError, match="Could not connect"):
            list(s3.list_objects("s3://study/rain"))
        with pytest.raises(TweetlabError, match="names no bucket"):
            s3.delete("s3://")


@pytest.mark.servers
def test_tables_and_exports_are_written_to_s3(bucket, tmp_path):
    corpus = corpus_of(tmp_path, [tweet(1, "Wet #rain")])
    tl.write_csv(tl.top(corpus), f"{bucket}/top.csv")
    corpus.export(f"{bucket}/posts.parquet")
    assert storage.read_bytes(f"{bucket}/top.csv").decode("utf-8-sig").split() == ["value,count", "#rain,1"]
    assert tl.load(f"{bucket}/posts.parquet").posts().equals(corpus.posts()) and not Path("s3:").exists()
