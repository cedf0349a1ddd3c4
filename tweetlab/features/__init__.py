"""From a corpus to training data: a master dictionary, sparse batches and labels."""
