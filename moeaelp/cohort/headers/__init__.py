"""Finding the headers, and what each one means."""
