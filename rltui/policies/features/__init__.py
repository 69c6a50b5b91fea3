"""Conversion of observations to table rows and network inputs."""
