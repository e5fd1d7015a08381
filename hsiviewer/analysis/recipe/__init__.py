"""How to detect, what is known about a scene, and the saved pair of the two."""
