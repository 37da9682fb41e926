"""The direction between two blocks."""
