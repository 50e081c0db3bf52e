"""From a file of any supported kind to a sheet of cells."""
