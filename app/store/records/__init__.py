"""The kinds of record, one file each: its table, its declaration and its own writes."""
