"""Raw samples behind a simple header, which are mapped from disk."""
