"""From documents to named topics."""
