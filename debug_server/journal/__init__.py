"""What crossed the wire and what views reported, by run."""
