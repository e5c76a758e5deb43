"""The binaries that train models and produce the paper's tables and figures."""
