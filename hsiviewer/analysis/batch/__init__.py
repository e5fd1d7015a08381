"""One recipe run on many files."""
