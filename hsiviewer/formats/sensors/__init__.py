"""The layout of each sensor's products, one module a sensor."""
