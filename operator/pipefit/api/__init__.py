"""The API of all pipefit kinds: models, checks, quantities and reasons. The CRDs are generated from here."""
