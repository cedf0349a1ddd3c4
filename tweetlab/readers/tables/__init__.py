"""Tables of posts: CSV, TSV, xlsx, Parquet and flat JSON. docs/tables.md says how they are read."""
