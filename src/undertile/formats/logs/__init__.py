"""Event logs: CSV, TSV, JSON and Parquet, gzipped or not, from a file or as they arrive."""
