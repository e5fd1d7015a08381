"""Reviewing candidates: the gallery, the table, and the commands that make findings."""
