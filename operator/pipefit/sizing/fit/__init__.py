"""Whether a sized step's pod can be admitted and scheduled, decided before anything is submitted."""
