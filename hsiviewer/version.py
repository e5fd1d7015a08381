"""The version of HSI Viewer."""

__version__ = "0.3.0"
