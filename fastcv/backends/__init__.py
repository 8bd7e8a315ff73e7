"""The verbs on Spark and Dask frames."""
