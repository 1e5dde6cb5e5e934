"""The compiled loops of the log reader."""
