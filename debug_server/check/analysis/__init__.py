"""Reads what was collected, applies the rules and makes the report."""
