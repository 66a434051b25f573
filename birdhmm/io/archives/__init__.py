"""HDF5 archives, and migrations from earlier format versions."""
