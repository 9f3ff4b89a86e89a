"""The sandbox, on bubblewrap. Start at `process`, which holds one running sandbox to its limits.

What a bot sees is in `runtimes` and `bubblewrap`, and when and where it runs is in `engine`.
"""
