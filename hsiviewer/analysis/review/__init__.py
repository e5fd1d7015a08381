"""The analyst's verdicts, and the explanations that help to reach them."""
