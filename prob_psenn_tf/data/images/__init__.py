"""From a file's bytes to pixels: formats, scales, colour and size."""
