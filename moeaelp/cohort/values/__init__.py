"""From cells to checked values in the project's units."""
