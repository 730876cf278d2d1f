"""Finished runs to tables, intervals and a report."""
