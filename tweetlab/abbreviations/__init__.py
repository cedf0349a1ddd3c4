"""The abbreviations that texts define: a miner, and hoards that keep what it finds."""
