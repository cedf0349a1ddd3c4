"""What leaves tweetlab for others: exports, pseudonyms and deposits."""
