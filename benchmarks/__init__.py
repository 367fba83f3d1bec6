"""Speed, measured beside the reference and the peers. Run ``python -m benchmarks``."""
