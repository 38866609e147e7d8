"""The benchmark of ptxsat against llc and nvcc. `benches/run.py` is its command line."""
