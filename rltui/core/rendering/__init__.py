"""The character canvas and its ASCII fallback."""
