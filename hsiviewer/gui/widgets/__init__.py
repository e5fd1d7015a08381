"""Controls, plots and tables that several panels use."""
