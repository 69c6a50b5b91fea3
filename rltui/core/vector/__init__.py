"""Batched stepping of parallel environments."""
