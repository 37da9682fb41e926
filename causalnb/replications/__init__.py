"""Published experiments, repeated with this package. The tutorials use them."""

from causalnb.replications import olsen, sokolovska

__all__ = ["olsen", "sokolovska"]
