"""numba decorators, the kernel cache and the random number generator."""
