"""Imported posts and their tokens. Anything here can be deleted, and is made again from the raw files."""
