"""What a view did when it ran in the reference host."""
