"""Published experiments, repeated with this package. The tutorials use them."""

from causalnb.replications import olsen

__all__ = ["olsen"]
