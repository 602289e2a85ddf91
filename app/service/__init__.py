"""Writer, worker and imports: the only layer that knows both the store and the engine."""
