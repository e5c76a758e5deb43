"""Which examples stay together, and which split or fold each goes to."""
