"""What is known of an equation before its training eyes are seen, and how they change it."""
