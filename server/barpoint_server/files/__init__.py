"""The files that Barpoint reads and writes."""
