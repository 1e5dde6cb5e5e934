"""How well goeswith and its peers find known classes: mean F for each family of tasks.

python benchmarks/topic_quality.py whole develop confirm [--no-peers] [--random-seeds]
"""

import argparse
import statistics
from collections import defaultdict
from unittest import mock

import numpy as np
import topic_tasks
from scipy import sparse
from topic_peers import peer_labels

import goeswith as gw
from goeswith._documents.scores import score


def our_labels(texts, n_classes):
    return {
        "goeswith": gw.cluster(texts).labels,
        "goeswith, told k": gw.cluster(texts, n_clusters=n_classes).labels,
    }


def unmined_labels(texts, n_classes):
    """The same method from single documents, which come in a pseudo-random order."""

    def first_documents(vectors, points, n_seeds, options):
        return sparse.eye_array(n_seeds, dtype=np.float32, format="csr")

    with mock.patch("goeswith._documents.topics.select_seeds", first_documents):
        found = our_labels(texts, n_classes)
    return {f"{name}, random seeds": labels for name, labels in found.items()}


def tasks_of(part):
    if part == "whole":
        return [task for corpus in topic_tasks.WHOLE for task in topic_tasks.whole(corpus)]
    return topic_tasks.remixes(part)


def report(part, contenders):
    scores = defaultdict(lambda: defaultdict(list))
    for task in tasks_of(part):
        n_classes = len(set(task.classes) - {None})
        for contender in contenders:
            for name, labels in contender(task.texts, n_classes).items():
                scores[name][task.family].append(score(task.classes, labels)["f_measure"])
    families = list(scores["goeswith"])
    print(f"\n| {part} | {' | '.join(families)} | mean |\n|{'---|' * (len(families) + 2)}")
    for name, by_family in scores.items():
        means = [statistics.mean(by_family[family]) for family in families]
        cells = " | ".join(f"{mean:.3f}" for mean in [*means, statistics.mean(means)])
        print(f"| {name} | {cells} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["whole", *topic_tasks.PARTS])
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--random-seeds", action="store_true", help="also run without mining")
    arguments = parser.parse_args()
    contenders = [our_labels]
    if arguments.random_seeds:
        contenders.append(unmined_labels)
    if not arguments.no_peers:
        contenders.append(peer_labels)
    for part in arguments.parts:
        report(part, contenders)


if __name__ == "__main__":
    main()
