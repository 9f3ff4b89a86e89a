"""Playing a run on the workers of a Dask cluster.

The command's process runs `run`, `dispatcher`, `scheduler` and `keeper`. A worker runs `task` and
`worker`, which starts `batch_referee` as a process of its own. `batch` is what passes between them.
"""
