"""One controller for each feature. None holds a screen."""
