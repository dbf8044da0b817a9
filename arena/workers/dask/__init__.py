"""Games on a Dask cluster. Only `--cluster` loads this package.

Each thread of a Dask worker is a slot. Its task starts the same worker process that a local run
has, and only carries the messages of arena/workers/messages.py to and from it.
"""
