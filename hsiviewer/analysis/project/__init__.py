"""All of an analyst's work, saved as one file."""
