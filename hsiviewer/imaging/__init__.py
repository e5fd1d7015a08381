"""Cubes, regions, map positions, and the pictures made from them."""
