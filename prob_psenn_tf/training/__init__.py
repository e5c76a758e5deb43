"""From a config and a dataset to a finished model. `config` and `presets` need no TensorFlow."""
