"""The questions that the window asks, one module for each that has a form of its own."""
