"""Regions and masks in the window: band math, grown regions, and how they are drawn."""
