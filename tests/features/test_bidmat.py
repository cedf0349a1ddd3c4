import os
import re
import struct

import lz4.block
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csc_array

import tweetlab as tl
from tweetlab.features import bidmat_files
from tweetlab.readers.moods import MOOD_IDS, MOOD_NAMES


def unpacked(path):
    """An lz4-java stream, read straight from its description."""
    stream, plain = path.read_bytes(), b""
    while stream:
        token, stored, size = struct.unpack_from("<Bii", stream, 8)
        body, stream = stream[21 : 21 + stored], stream[21 + stored :]
        plain += lz4.block.decompress(body, size) if token == 0x26 else body
    return plain


def test_the_real_files_read_and_write_back(shared, tmp_path):
    sources = pd.read_csv(shared / "livejournal/SOURCES.tsv", sep="\t").query("file.str.endswith('.lz4')")
    assert len(sources) == 6
    for name, notes in zip(sources["file"], sources["notes"], strict=True):
        kind, rows, columns, nonzeros = map(int, re.match(r"header ([\d,]+)", notes)[1].split(","))
        matrix = tl.read_bidmat(shared / "livejournal" / name)
        assert matrix.shape == (rows, columns) and (kind != 231 or matrix.nnz == nonzeros)
        tl.write_bidmat(tmp_path / name, matrix)
        assert unpacked(tmp_path / name) == unpacked(shared / "livejournal" / name)


def test_the_original_scanners_dictionary(shared, tmp_path):
    words = tl.read_bidmat(shared / "livejournal/probe_dict.sbmat")
    counts = tl.read_bidmat(shared / "livejournal/probe_dict.imat")
    assert counts.shape == (len(words), 1) and counts[words.index("demo_user"), 0] == 2
    tl.write_bidmat(tmp_path / "words.sbmat", words)
    assert (tmp_path / "words.sbmat").read_bytes() == (shared / "livejournal/probe_dict.sbmat").read_bytes()


def test_the_layouts(tmp_path):
    tl.write_bidmat(tmp_path / "a.dmat", [[1, 2], [3, 4]])
    assert (tmp_path / "a.dmat").read_bytes() == struct.pack("<4i4d", 140, 2, 2, 0, 1, 3, 2, 4)
    (tmp_path / "a.smat").write_bytes(struct.pack("<7i3f", 331, 3, 2, 3, 0, 2, 3, 5, 6, 7))
    assert tl.read_bidmat(tmp_path / "a.smat").toarray().tolist() == [[5, 7], [6, 0], [0, 0]]
    (tmp_path / "a.sbmat").write_bytes(struct.pack("<10i3s", 201, 2, 2, 3, 0, 2, 3, 0, 1, 0, b"abc"))
    assert tl.read_bidmat(tmp_path / "a.sbmat") == ["ab", "c"]


@given(st.binary(max_size=300), st.integers(0, 900))
def test_lz4_streams_round_trip(data, times):
    assert bidmat_files.lz4_java_decompress(bidmat_files.lz4_java_compress(data * times)) == data * times


@pytest.mark.parametrize("ending", ["", ".gz", ".lz4"])
def test_a_damaged_file_is_named(tmp_path, ending):
    path, matrix = tmp_path / f"a.smat{ending}", csc_array(np.eye(9))
    tl.write_bidmat(path, matrix)
    assert (tl.read_bidmat(path) != matrix).nnz == 0
    whole = path.read_bytes()
    for damaged in [*(whole[:end] for end in range(len(whole))), whole[:22] + b"\xff" + whole[23:]]:
        path.write_bytes(damaged)
        with pytest.raises(tl.TweetlabError, match="not a sound BIDMat file"):
            tl.read_bidmat(path)


@pytest.mark.parametrize(
    "name, value", [("a.imat", [0.5]), ("a.imat", [2**40]), ("a.sbmat", [1]), ("a.mat", [1])]
)
def test_what_a_file_cannot_hold_is_refused(tmp_path, name, value):
    with pytest.raises(tl.TweetlabError, match=name):
        tl.write_bidmat(tmp_path / name, value)


def test_features_are_exported_words_by_posts(features, tmp_path):
    tl.to_bidmat(features, tmp_path / "out")
    assert (tl.read_bidmat(tmp_path / "out/data002.smat.lz4") != features.matrix()[400:800].T).nnz == 0
    users, moods = tl.read_bidmat(tmp_path / "out/data001.imat")
    assert users.tolist() == features.users[:400].tolist()
    assert moods.tolist() == [MOOD_IDS[mood] for mood in features.labels[:400]]
    assert tl.read_bidmat(tmp_path / "out/masterDict.sbmat") == list(features.vocabulary)
    assert (tl.read_bidmat(tmp_path / "out/masterDict.dmat")[:, 0] == features.matrix().sum(axis=0)).all()
    (tmp_path / "out/bidmat-export.json").unlink()  # now it is as destress leaves it
    back = tl.from_bidmat(tmp_path / "out", tmp_path / "back")
    assert (back.matrix() != features.matrix()).nnz == 0 and (back.labels == features.labels).all()
    assert sum(map(len, tl.preprocess(back, tmp_path / "split", group_moods=True))) == len(features)


@pytest.mark.parametrize("label", [None, ["rain", "snow"], "created_at"])
def test_tweets_round_trip(tmp_path, label):
    features = tl.featurize(tl.load(tl.SAMPLE), tmp_path / "counts", label)
    tl.to_bidmat(features, tmp_path / "out")
    back = tl.from_bidmat(tmp_path / "out", tmp_path / "back")
    assert (back.matrix() != features.matrix()).nnz == 0 and len(back.classes) == len(features.classes)
    assert label == "created_at" or back.labels.tolist() == features.labels.tolist()
    assert back.user_names[back.users].tolist() == features.user_names[features.users].tolist()


def test_a_split_replaces_an_earlier_export_and_has_one_hot_labels(features, tmp_path):
    split = tl.preprocess(features, tmp_path / "split", n_words=100, transformation="tfidf")
    tl.to_bidmat(features, tmp_path / "out")
    tl.to_bidmat(split, tmp_path / "out")
    assert not [name for name in os.listdir(tmp_path / "out") if name.startswith("data")]
    assert (tl.read_bidmat(tmp_path / "out/testData000.smat.lz4") != split.test.matrix().T).nnz == 0
    labels = tl.read_bidmat(tmp_path / "out/testLabels000.fmat.lz4")
    assert labels.shape == (132, len(split.test)) and (labels.sum(axis=0) == 1).all()
    assert [
        MOOD_NAMES[sorted(MOOD_NAMES)[row]] for row in labels.argmax(axis=0)
    ] == split.test.labels.tolist()
    np.testing.assert_allclose(tl.read_bidmat(tmp_path / "out/idf.fmat")[:, 0], split.train.idf, 1e-6)
