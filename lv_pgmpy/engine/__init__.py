"""Scorers, the space of allowed graphs, and searches through it: all on a `Study`, in its order of variables."""
