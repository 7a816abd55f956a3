"""The SizedRun and SizeProfile API: models, quantities and reasons. The CRDs are generated from here."""
