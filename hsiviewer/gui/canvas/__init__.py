"""The image, what is drawn over it, and the mouse tools."""
