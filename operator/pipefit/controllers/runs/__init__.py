"""The controller of SizedRuns: it performs what `lifecycle.decide` asks for."""
