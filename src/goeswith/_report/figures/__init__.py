"""Plotly figures as plain dictionaries: importing Plotly's classes takes longer than a report.

Most are drawn for a given width in pixels, so that a phone gets fewer labels, not smaller ones.
"""
