"""The variants themselves. A module is named after the family that it adds to."""
