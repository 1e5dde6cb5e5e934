"""Results as pictures and as HTML reports."""
