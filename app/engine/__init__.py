"""The site in memory and the algorithms over it. Only the cache of kernels does I/O."""
