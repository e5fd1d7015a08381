"""The version of HSI Viewer."""

__version__ = "0.2.0"
