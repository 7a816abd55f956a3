- id: pipefit-validate
  name: pipefit validate
  description: Check SizedRuns and SizeProfiles, and size each run against its pipeline.
  entry: pipefit validate
  language: python
  files: \.(ya?ml|json)$
  # One process gets all the files, so that a run finds its ConfigMap among them.
  require_serial: true
