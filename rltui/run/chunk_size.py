"""Sizing of work chunks, so that a long computation returns control every few milliseconds."""

MIN_CHUNK_SECONDS = 0.004


class AdaptiveChunkSize:
    """Adapts `num_vector_steps` to the measured duration of chunks. No result depends on it."""

    def __init__(self) -> None:
        self.num_vector_steps = 1

    def record_duration(self, num_vector_steps: int, seconds: float, max_seconds: float = MIN_CHUNK_SECONDS) -> None:
        """Record that `num_vector_steps` took `seconds`, and move the size towards `max_seconds` per chunk."""
        if seconds < max_seconds / 4 and num_vector_steps >= self.num_vector_steps:
            self.num_vector_steps *= 2
        elif seconds > max_seconds:
            self.num_vector_steps = max(self.num_vector_steps // 2, 1)
