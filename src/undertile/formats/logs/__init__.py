"""Event logs: CSV, TSV, JSON Lines and Parquet, gzipped or not, from a file or as they arrive."""
