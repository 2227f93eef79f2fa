"""The rows that measure tables while pgbench writes to them."""
