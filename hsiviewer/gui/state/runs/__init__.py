"""The run on show, the earlier runs, and what is worked out from them."""
