"""Showing, exporting and storing results."""
