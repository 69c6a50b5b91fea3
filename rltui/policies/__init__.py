"""Inference: what a learner has learned, as NumPy arrays. Acting needs no torch, learner or environment."""
