from hypothesis import given
from hypothesis import strategies as st

import tweetlab as tl
from tests.samples import tweet, write_lines

RECORD = st.tuples(st.integers(1, 12), st.sampled_from(["short", "the longer", "delete"]))


def record(number, what):
    return {"delete": {"status": {"id_str": str(number)}}} if what == "delete" else tweet(number, what)


@given(st.lists(st.lists(RECORD, max_size=8), min_size=2, max_size=4), st.data())
def test_any_choice_of_cached_files_equals_a_plain_merge(tmp_path_factory, files, data):
    folder = tmp_path_factory.mktemp("posts")
    for name, records in enumerate(files):
        write_lines(folder / str(name), [tweet(99, "the longer"), *(record(*pair) for pair in records)])
    tl.load(folder)  # so that the files share a part
    names = data.draw(st.sets(st.sampled_from(range(len(files))), min_size=1))
    pairs = [(99, "the longer")] + [pair for name in names for pair in files[name]]
    expected = {str(n): text for n, text in sorted(pairs) if (n, "delete") not in pairs}
    corpus = tl.load([folder / str(name) for name in names])
    assert sorted(corpus.posts(["id", "text"]).values.tolist()) == sorted(map(list, expected.items()))
    audit = corpus.audit.sum(numeric_only=True)
    assert audit["posts"] == len(expected)
    assert audit["records"] == len(pairs) - 1 + len(names) == audit[["posts", "duplicates", "other"]].sum()
