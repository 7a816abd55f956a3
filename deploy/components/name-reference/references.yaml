nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - {group: pipefit.dev, kind: SizedRun, path: spec/pipeline/configMapRef/name}
      - {group: pipefit.dev, kind: SizedTemplate, path: spec/pipeline/configMapRef/name}
      - {group: pipefit.dev, kind: SizedRunSchedule, path: spec/template/spec/pipeline/configMapRef/name}
      - {group: pipefit.dev, kind: SizedRunSweep, path: spec/template/spec/pipeline/configMapRef/name}
  - kind: ServiceAccount
    version: v1
    fieldSpecs:
      - {group: pipefit.dev, kind: SizedRun, path: spec/serviceAccountName}
      - {group: pipefit.dev, kind: SizedTemplate, path: spec/serviceAccountName}
      - {group: pipefit.dev, kind: SizedRunSchedule, path: spec/template/spec/serviceAccountName}
      - {group: pipefit.dev, kind: SizedRunSweep, path: spec/template/spec/serviceAccountName}
