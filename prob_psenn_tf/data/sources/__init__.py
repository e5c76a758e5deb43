"""Where examples come from, with a module for each kind of source."""
