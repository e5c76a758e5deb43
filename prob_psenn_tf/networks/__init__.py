"""Encoders, decoders and pretrained backbones."""
