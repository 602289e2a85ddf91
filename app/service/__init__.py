"""The site and its threads: the only layer that knows both the store and the engine."""
