"""From a clinic's exports, with any number of rows for an eye, to one row for each eye."""
