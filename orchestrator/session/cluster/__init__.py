"""One run on many machines: the controller decides, and Dask's workers compile and connect."""
