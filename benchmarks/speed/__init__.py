"""Every feature's time, memory and quality, beside its peers'. Run it as ``python -m benchmarks.speed``."""
