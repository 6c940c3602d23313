"""The detector inside other systems."""
