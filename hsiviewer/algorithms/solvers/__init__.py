"""The optimisers behind SVDD, SKAD, OSKLAD and the SVM."""
