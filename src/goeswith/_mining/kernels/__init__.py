"""Compiled loops of the miners."""
