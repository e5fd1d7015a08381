"""ENVI images: a text header beside raw samples."""
