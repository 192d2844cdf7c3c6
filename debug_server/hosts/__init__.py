"""Regression-tests a host. Nothing is imported here, since pytest loads the plugin in every run."""
