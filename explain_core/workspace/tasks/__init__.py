"""What the jobs do, each inside its own process."""
