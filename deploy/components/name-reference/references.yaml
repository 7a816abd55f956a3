nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - {group: pipefit.dev, kind: SizedRun, path: spec/pipeline/configMapRef/name}
  - kind: ServiceAccount
    version: v1
    fieldSpecs:
      - {group: pipefit.dev, kind: SizedRun, path: spec/serviceAccountName}
