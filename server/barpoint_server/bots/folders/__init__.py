"""A bot as a folder: its files, their digest, and how it is built and run."""
