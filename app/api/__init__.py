"""The HTTP interface: routes that only translate."""
