"""What `kuz predict` does: blocks of records in, labelled rows out, on every core."""
