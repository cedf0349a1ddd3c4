"""Accuracy and speed of the abbreviation miner, beside the `abbreviations` package and NCBI's Ab3P."""

import csv
import json
import logging
import time
from collections.abc import Callable, Iterable

from benchmarks.measure import SHARED, print_table
from tweetlab.abbreviations.miner.definitions import find_abbreviations

FOLDER = SHARED / "abbreviations"
TUNED = ["ab3p", "bioadi"]
UNSEEN = ["sdu22_french_dev", "sdu22_danish_dev", "sdu22_english_legal_dev"]
Miner = Callable[[str], Iterable[tuple[str, str]]]


def documents(corpus: str) -> list[dict]:
    with open(FOLDER / f"{corpus}.jsonl", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def score(miner: Miner, labelled: list[dict]) -> tuple[float, float, float]:
    """Precision, recall and F1 in percent, over each document's set of exact pairs."""
    right = found = wanted = 0
    for document in labelled:
        mined, gold = set(miner(document["text"])), {tuple(pair) for pair in document["pairs"]}
        right, found, wanted = right + len(mined & gold), found + len(mined), wanted + len(gold)
    return 100 * right / found, 100 * right / wanted, 200 * right / (found + wanted)


def speeds(miners: list[Miner], texts: list[str], rounds: int = 9) -> list[float]:
    """Each miner's best MB per CPU second. They take turns, so that other load falls on all alike."""
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    best = [0.0] * len(miners)
    for _ in range(rounds):
        for number, miner in enumerate(miners):
            start = time.process_time()
            for text in texts:
                miner(text)
            best[number] = max(best[number], megabytes / (time.process_time() - start))
    return best


def print_accuracy(peer: Miner) -> None:
    with open(FOLDER / "PEERS.tsv", encoding="utf-8") as lines:
        ab3p = {
            row["corpus"]: row["f1"]
            for row in csv.DictReader(lines, delimiter="\t")
            if "Ab3P" in row["system"]
        }
    rows = []
    for corpus in TUNED + UNSEEN:
        whole = documents(corpus)
        halves = {"tuning half": whole[::2], "held-out half": whole[1::2]} if corpus in TUNED else {}
        for part, labelled in (halves | {"whole": whole}).items():
            recorded = ab3p[corpus] if part == "whole" else ""
            figures = [*score(find_abbreviations, labelled), score(peer, labelled)[2]]
            rows.append([corpus, part, *(f"{figure:.1f}" for figure in figures), recorded])
    print_table(["Corpus", "Part", "Precision", "Recall", "F1", "`abbreviations` F1", "Ab3P F1"], rows)


def print_speed(peer: Miner) -> None:
    inputs = {corpus: [document["text"] for document in documents(corpus)] for corpus in TUNED}
    hits = json.loads((FOLDER / "ori_response.json").read_bytes())["hits"]["hits"]
    inputs["Dutch council papers"] = ["\n".join(hit["_source"]["text"]) for hit in hits]
    rows = []
    for name, texts in inputs.items():
        ours, theirs = speeds([find_abbreviations, peer], texts)
        rows.append([name, ours, theirs, f"{ours / theirs:.1f}x"])
    print_table(["Text", "tweetlab, MB/s", "`abbreviations`, MB/s", "Ratio"], rows)


def main() -> None:
    from abbreviations.schwartz_hearst import extract_abbreviation_definition_pairs

    def peer(text: str) -> Iterable[tuple[str, str]]:
        return extract_abbreviation_definition_pairs(doc_text=text).items()

    logging.disable()  # The peer logs each rejected candidate, which would slow it down.
    print_accuracy(peer)
    print()
    print_speed(peer)


if __name__ == "__main__":
    main()
