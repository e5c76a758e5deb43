"""A model outside this package: as a SavedModel, in LiteRT, or as a functional Keras model."""
