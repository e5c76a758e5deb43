"""The only place that knows what earlier releases stored. Each module works on plain values."""
