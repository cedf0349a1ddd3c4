"""Glossaries that stay current. A topic is an abbreviation with one meaning; a hoard is a set of topics."""
