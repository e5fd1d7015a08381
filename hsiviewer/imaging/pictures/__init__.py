"""Composites, overlays and thumbnails, for the screen and for exports alike."""
