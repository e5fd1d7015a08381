"""Where pixels lie on the Earth."""
