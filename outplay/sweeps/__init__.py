"""Grids of experiments, on local cores or a Dask cluster, with results that resume."""
