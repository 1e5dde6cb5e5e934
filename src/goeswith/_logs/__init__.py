"""From access logs to sessions, and the pages that are visited together."""
