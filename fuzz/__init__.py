"""Seeded mutation of small files, to find tracebacks, hangs and silent loss in the readers."""
