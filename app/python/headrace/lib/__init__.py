"""The engine: its extension module, and the Parquet reader that it loads."""
