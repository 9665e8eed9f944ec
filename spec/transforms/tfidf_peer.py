"""Writes scikit-learn's tf-idf of a test file: the terms on one line, then a line of `column value` pairs a row.

Usage: tfidf_peer.py TRAIN TEST OPTIONS, where a file has a label, a tab and a text on each line.
"""

import json
import sys

from sklearn.feature_extraction.text import TfidfVectorizer


def texts(path):
    with open(path, encoding="utf-8") as lines:
        return [line.split("\t")[1].strip() for line in lines]


options = json.loads(sys.argv[3])
peer = TfidfVectorizer(
    analyzer="char" if options["characters"] else "word",
    ngram_range=(1, options["ngrams"]),
    min_df=options["min_rows"],
    sublinear_tf=options["sublinear"],
).fit(texts(sys.argv[1]))
print("\t".join(peer.get_feature_names_out()))
for row in peer.transform(texts(sys.argv[2])).sorted_indices():
    print(" ".join(f"{column + 1} {value!r}" for column, value in zip(row.indices.tolist(), row.data.tolist())))
