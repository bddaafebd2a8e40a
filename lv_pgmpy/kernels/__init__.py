"""Compiled loops, on numpy and numba alone. They read and write arrays that their callers allocate."""
