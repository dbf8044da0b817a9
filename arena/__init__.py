"""Many games: event files, schedules, the runner, the store, statistics and reports.

The `arena` command and the files it reads and writes are public. These modules are private.
"""
