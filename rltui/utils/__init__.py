"""Operating system calls, imports, text files and number formatting."""
