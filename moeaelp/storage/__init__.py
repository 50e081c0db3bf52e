"""Files that users keep: their format versions, and replacing them without loss."""
