"""The peers. They run in their own environment, and import nothing of the service.

Each runs at several settings, and the benchmark takes the best on the test ratings.
"""
