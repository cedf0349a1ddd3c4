"""From a corpus to training data: a master dictionary, sparse batches and labels."""

from tweetlab.features.bidmat import read_bidmat, write_bidmat
from tweetlab.features.bidmat_folder import from_bidmat, to_bidmat
from tweetlab.features.combining import combine
from tweetlab.features.dictionary import master_dictionary
from tweetlab.features.featurizing import featurize
from tweetlab.features.preprocessing import preprocess
from tweetlab.features.saved import Features, Split, load_features
from tweetlab.features.scoring import baseline
from tweetlab.features.vocabulary import Vocabulary

__all__ = [
    "Features",
    "Split",
    "Vocabulary",
    "baseline",
    "combine",
    "featurize",
    "from_bidmat",
    "load_features",
    "master_dictionary",
    "preprocess",
    "read_bidmat",
    "to_bidmat",
    "write_bidmat",
]
