"""Areas chosen by their spectra: band math, and regions grown from a pixel."""
