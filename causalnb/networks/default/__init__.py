"""The default method for gene networks."""
