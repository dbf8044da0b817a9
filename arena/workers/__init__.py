"""Where a job is played: in a process here, behind the gateway for remote bots, or on Dask."""
