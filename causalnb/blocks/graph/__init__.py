"""A graph of many blocks."""
