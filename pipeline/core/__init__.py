"""Plumbing that knows nothing about faces: files, errors, the console, workers and plug-ins."""
