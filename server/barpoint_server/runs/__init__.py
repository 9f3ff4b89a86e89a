"""Playing a plan to its end: in this process, on a server, or in batches on workers."""
