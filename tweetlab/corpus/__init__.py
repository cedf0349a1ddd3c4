"""Import, cache, duplicates, filters and term counts."""
