"""What the deep learners share: networks, the optimizer, buffers, exploration noise and settings."""
