"""The peers of the speed benchmarks. They run in their own environment, .venv-peers."""
