"""The synthetic demo scene."""
