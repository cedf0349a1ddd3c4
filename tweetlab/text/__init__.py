"""Tokens, emoji, links, stop words and abbreviations: everything that works on plain text."""
