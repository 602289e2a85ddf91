"""slopeone: ratings in, lists and predictions out."""

__version__ = "0.1.0"
