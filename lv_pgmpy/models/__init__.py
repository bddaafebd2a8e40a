"""The parameters of a learnt network, and inference on it."""
