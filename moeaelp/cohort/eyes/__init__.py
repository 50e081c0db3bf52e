"""The eyes that result: their sides, their patients, and which are used."""
