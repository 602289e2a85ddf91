"""slopeone: ratings and events in, lists and predictions out."""

__version__ = "0.1.0"
