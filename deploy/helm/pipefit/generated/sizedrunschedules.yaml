# Generated from operator/pipefit/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizedrunschedules.pipefit.dev
spec:
  group: pipefit.dev
  scope: Namespaced
  names:
    kind: SizedRunSchedule
    singular: sizedrunschedule
    plural: sizedrunschedules
    shortNames:
    - szs
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Schedule
      jsonPath: .spec.schedule
      type: string
    - name: Zone
      jsonPath: .spec.timeZone
      type: string
    - name: Reason
      jsonPath: .status.reason
      type: string
    - name: Last
      jsonPath: .status.lastScheduleTime
      type: date
    - name: Last phase
      jsonPath: .status.lastRun.phase
      type: string
    - name: Next
      jsonPath: .status.nextScheduleTime
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
    - name: Message
      jsonPath: .status.message
      type: string
      priority: 1
    schema:
      openAPIV3Schema:
        description: Makes one SizedRun for each time.
        type: object
        required:
        - spec
        properties:
          metadata:
            type: object
            properties:
              name:
                type: string
                maxLength: 63
          spec:
            properties:
              schedule:
                description: A cron expression as in a CronJob, such as 30 2 * * *.
                maxLength: 500
                type: string
              timeZone:
                maxLength: 100
                minLength: 1
                type: string
                description: Such as Europe/Berlin. Unset means UTC.
                x-kubernetes-validations:
                - rule: self != 'Local' && !self.contains(':') && timestamp(0).getHours(self) >= 0
                  message: write a time zone such as Europe/Berlin or UTC
              concurrencyPolicy:
                enum:
                - Allow
                - Forbid
                - Replace
                type: string
                description: What a time does while an earlier run works. Allow (the default) starts beside it, Forbid waits for it, and Replace cancels it.
              startingDeadlineSeconds:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: How late a run may start. Unset means until the next time.
              suspend:
                description: Start no further run. Those that work go on.
                type: boolean
              successfulRunsHistoryLimit:
                description: How many succeeded runs to keep. Unset means 3.
                maximum: 2147483647
                minimum: 0
                type: integer
              failedRunsHistoryLimit:
                description: How many of those that ended otherwise to keep. Unset means 1.
                maximum: 2147483647
                minimum: 0
                type: integer
              backfill:
                properties:
                  from:
                    description: The first date or time, such as 2026-03-01. Without an offset it is in timeZone.
                    maxLength: 40
                    type: string
                  to:
                    description: The last one. A date includes its whole day.
                    maxLength: 40
                    type: string
                  parallelism:
                    maximum: 1000
                    minimum: 1
                    type: integer
                    description: How many of its runs work at once. Unset means 3 under Allow, and otherwise 1.
                required:
                - from
                - to
                type: object
                description: A range of past times to run as well. Its runs are kept while it is set.
              scheduledTimeParameter:
                minLength: 1
                type: string
                description: The parameter that gets each run's time, as RFC 3339 in timeZone.
              template:
                properties:
                  metadata:
                    properties:
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels for each run.
                        type: object
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for each run.
                        type: object
                    type: object
                    description: The metadata of each run.
                  spec:
                    properties:
                      pipeline:
                        properties:
                          inline:
                            type: string
                            description: The compiled pipeline, as YAML or JSON text.
                          configMapRef:
                            properties:
                              name:
                                description: The name of a ConfigMap in the run's namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              key:
                                type: string
                                description: The key in data or binaryData. It may be left out where there is only one.
                            required:
                            - name
                            type: object
                            description: A ConfigMap that holds the compiled pipeline, as text or as an archive.
                          workflowTemplateRef:
                            properties:
                              name:
                                description: The name of a WorkflowTemplate in the run's namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$
                                type: string
                              clusterScope:
                                description: The name is that of a ClusterWorkflowTemplate.
                                type: boolean
                            required:
                            - name
                            type: object
                            description: An Argo WorkflowTemplate or ClusterWorkflowTemplate.
                          kubeflowRef:
                            properties:
                              name:
                                description: The name of a pipeline uploaded to Kubeflow Pipelines.
                                minLength: 1
                                type: string
                              version:
                                type: string
                                description: The name of its version. Unset means the newest.
                            required:
                            - name
                            type: object
                            description: A pipeline uploaded to Kubeflow Pipelines.
                        type: object
                        description: Where the compiled pipeline is. Set exactly one field.
                      parameters:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: Values for the pipeline's parameters. Any JSON value will do.
                        type: object
                      resources:
                        properties:
                          cpu:
                            x-kubernetes-preserve-unknown-fields: true
                            description: 'Short for requests.cpu: 16, 0.5, 500m or auto.'
                          memory:
                            x-kubernetes-preserve-unknown-fields: true
                            description: 'Short for requests.memory: 32G, 1.5Gi or auto.'
                          gpu:
                            x-kubernetes-preserve-unknown-fields: true
                            description: A whole number of GPUs. 0 removes the GPU and hides the node's GPUs from the step.
                          gpuResource:
                            type: string
                            description: The GPU's resource name. Unset means the one the step already uses, or nvidia.com/gpu.
                          requests:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: Resource requests, as in a Pod.
                            maxProperties: 32
                            type: object
                          limits:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: Resource limits, as in a Pod.
                            maxProperties: 32
                            type: object
                          oomRetry:
                            properties:
                              maxMemory:
                                description: The most memory that a retry may get, such as 128Gi.
                                x-kubernetes-preserve-unknown-fields: true
                              factor:
                                minimum: 1
                                exclusiveMinimum: true
                                maximum: 16
                                type: number
                                description: How much memory grows after each kill. Unset means 2.
                              inPlace:
                                type: boolean
                                description: Whether to raise a running step's memory before it is killed. Unset means yes.
                            required:
                            - maxMemory
                            type: object
                            description: After an out-of-memory kill, run the step again with more memory.
                          sharedMemory:
                            x-kubernetes-preserve-unknown-fields: true
                            description: The size of /dev/shm, such as 8Gi.
                          nodeSelector:
                            additionalProperties:
                              type: string
                            description: Node labels, added to those that the step already selects.
                            type: object
                          tolerations:
                            description: Tolerations, added to those that the step already has.
                            items:
                              properties:
                                key:
                                  type: string
                                  description: The taint's key. Empty, with Exists, matches every taint.
                                operator:
                                  enum:
                                  - Equal
                                  - Exists
                                  type: string
                                  description: Equal (the default) or Exists.
                                value:
                                  type: string
                                  description: The taint's value, for Equal.
                                effect:
                                  enum:
                                  - ""
                                  - NoSchedule
                                  - PreferNoSchedule
                                  - NoExecute
                                  type: string
                                  description: The taint's effect. Empty matches every effect.
                                tolerationSeconds:
                                  type: integer
                                  description: How long a NoExecute taint is tolerated.
                              type: object
                            type: array
                          inheritPlacement:
                            type: boolean
                            description: False drops the compiled node selector, tolerations and node affinity first.
                          preemptionRetries:
                            maximum: 100
                            minimum: 0
                            type: integer
                            description: How often to run the step again after an eviction, a preemption or a lost node.
                          profile:
                            minLength: 1
                            type: string
                            description: The name of a SizeProfile to start from. Fields beside it win.
                          replicas:
                            maximum: 100000
                            minimum: 1
                            type: integer
                            description: The number of pods of a role of the step's workload. Only under spec.steps.
                          byInput:
                            description: Sizes for the calls of the step, such as loop items, whose inputs match. Each is laid over this one, and the first match wins. Only under spec.steps.
                            items:
                              properties:
                                cpu:
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: 'Short for requests.cpu: 16, 0.5, 500m or auto.'
                                memory:
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: 'Short for requests.memory: 32G, 1.5Gi or auto.'
                                gpu:
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: A whole number of GPUs. 0 removes the GPU and hides the node's GPUs from the step.
                                gpuResource:
                                  type: string
                                  description: The GPU's resource name. Unset means the one the step already uses, or nvidia.com/gpu.
                                requests:
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: Resource requests, as in a Pod.
                                  maxProperties: 32
                                  type: object
                                limits:
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: Resource limits, as in a Pod.
                                  maxProperties: 32
                                  type: object
                                oomRetry:
                                  properties:
                                    maxMemory:
                                      description: The most memory that a retry may get, such as 128Gi.
                                      x-kubernetes-preserve-unknown-fields: true
                                    factor:
                                      minimum: 1
                                      exclusiveMinimum: true
                                      maximum: 16
                                      type: number
                                      description: How much memory grows after each kill. Unset means 2.
                                    inPlace:
                                      type: boolean
                                      description: Whether to raise a running step's memory before it is killed. Unset means yes.
                                  required:
                                  - maxMemory
                                  type: object
                                  description: After an out-of-memory kill, run the step again with more memory.
                                match:
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: The text or glob that each of these input parameters must match.
                                  maxProperties: 8
                                  minProperties: 1
                                  type: object
                              required:
                              - match
                              type: object
                            maxItems: 32
                            type: array
                          fallback:
                            description: Sizes to try in order, each laid over this one, when the step finds no room or has used up its preemptionRetries.
                            items:
                              properties:
                                cpu:
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: 'Short for requests.cpu: 16, 0.5, 500m or auto.'
                                memory:
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: 'Short for requests.memory: 32G, 1.5Gi or auto.'
                                gpu:
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: A whole number of GPUs. 0 removes the GPU and hides the node's GPUs from the step.
                                gpuResource:
                                  type: string
                                  description: The GPU's resource name. Unset means the one the step already uses, or nvidia.com/gpu.
                                requests:
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: Resource requests, as in a Pod.
                                  maxProperties: 32
                                  type: object
                                limits:
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: Resource limits, as in a Pod.
                                  maxProperties: 32
                                  type: object
                                oomRetry:
                                  properties:
                                    maxMemory:
                                      description: The most memory that a retry may get, such as 128Gi.
                                      x-kubernetes-preserve-unknown-fields: true
                                    factor:
                                      minimum: 1
                                      exclusiveMinimum: true
                                      maximum: 16
                                      type: number
                                      description: How much memory grows after each kill. Unset means 2.
                                    inPlace:
                                      type: boolean
                                      description: Whether to raise a running step's memory before it is killed. Unset means yes.
                                  required:
                                  - maxMemory
                                  type: object
                                  description: After an out-of-memory kill, run the step again with more memory.
                                sharedMemory:
                                  x-kubernetes-preserve-unknown-fields: true
                                  description: The size of /dev/shm, such as 8Gi.
                                nodeSelector:
                                  additionalProperties:
                                    type: string
                                  description: Node labels, added to those that the step already selects.
                                  type: object
                                tolerations:
                                  description: Tolerations, added to those that the step already has.
                                  items:
                                    properties:
                                      key:
                                        type: string
                                        description: The taint's key. Empty, with Exists, matches every taint.
                                      operator:
                                        enum:
                                        - Equal
                                        - Exists
                                        type: string
                                        description: Equal (the default) or Exists.
                                      value:
                                        type: string
                                        description: The taint's value, for Equal.
                                      effect:
                                        enum:
                                        - ""
                                        - NoSchedule
                                        - PreferNoSchedule
                                        - NoExecute
                                        type: string
                                        description: The taint's effect. Empty matches every effect.
                                      tolerationSeconds:
                                        type: integer
                                        description: How long a NoExecute taint is tolerated.
                                    type: object
                                  type: array
                                inheritPlacement:
                                  type: boolean
                                  description: False drops the compiled node selector, tolerations and node affinity first.
                                preemptionRetries:
                                  maximum: 100
                                  minimum: 0
                                  type: integer
                                  description: How often to run the step again after an eviction, a preemption or a lost node.
                                profile:
                                  minLength: 1
                                  type: string
                                  description: The name of a SizeProfile to start from. Fields beside it win.
                              type: object
                            maxItems: 8
                            type: array
                          fallbackAfterSeconds:
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                            description: How long to wait for room before falling back. Unset means 600.
                        type: object
                        description: The size of every step.
                      steps:
                        additionalProperties:
                          properties:
                            cpu:
                              x-kubernetes-preserve-unknown-fields: true
                              description: 'Short for requests.cpu: 16, 0.5, 500m or auto.'
                            memory:
                              x-kubernetes-preserve-unknown-fields: true
                              description: 'Short for requests.memory: 32G, 1.5Gi or auto.'
                            gpu:
                              x-kubernetes-preserve-unknown-fields: true
                              description: A whole number of GPUs. 0 removes the GPU and hides the node's GPUs from the step.
                            gpuResource:
                              type: string
                              description: The GPU's resource name. Unset means the one the step already uses, or nvidia.com/gpu.
                            requests:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: Resource requests, as in a Pod.
                              maxProperties: 32
                              type: object
                            limits:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: Resource limits, as in a Pod.
                              maxProperties: 32
                              type: object
                            oomRetry:
                              properties:
                                maxMemory:
                                  description: The most memory that a retry may get, such as 128Gi.
                                  x-kubernetes-preserve-unknown-fields: true
                                factor:
                                  minimum: 1
                                  exclusiveMinimum: true
                                  maximum: 16
                                  type: number
                                  description: How much memory grows after each kill. Unset means 2.
                                inPlace:
                                  type: boolean
                                  description: Whether to raise a running step's memory before it is killed. Unset means yes.
                              required:
                              - maxMemory
                              type: object
                              description: After an out-of-memory kill, run the step again with more memory.
                            sharedMemory:
                              x-kubernetes-preserve-unknown-fields: true
                              description: The size of /dev/shm, such as 8Gi.
                            nodeSelector:
                              additionalProperties:
                                type: string
                              description: Node labels, added to those that the step already selects.
                              type: object
                            tolerations:
                              description: Tolerations, added to those that the step already has.
                              items:
                                properties:
                                  key:
                                    type: string
                                    description: The taint's key. Empty, with Exists, matches every taint.
                                  operator:
                                    enum:
                                    - Equal
                                    - Exists
                                    type: string
                                    description: Equal (the default) or Exists.
                                  value:
                                    type: string
                                    description: The taint's value, for Equal.
                                  effect:
                                    enum:
                                    - ""
                                    - NoSchedule
                                    - PreferNoSchedule
                                    - NoExecute
                                    type: string
                                    description: The taint's effect. Empty matches every effect.
                                  tolerationSeconds:
                                    type: integer
                                    description: How long a NoExecute taint is tolerated.
                                type: object
                              type: array
                            inheritPlacement:
                              type: boolean
                              description: False drops the compiled node selector, tolerations and node affinity first.
                            preemptionRetries:
                              maximum: 100
                              minimum: 0
                              type: integer
                              description: How often to run the step again after an eviction, a preemption or a lost node.
                            profile:
                              minLength: 1
                              type: string
                              description: The name of a SizeProfile to start from. Fields beside it win.
                            replicas:
                              maximum: 100000
                              minimum: 1
                              type: integer
                              description: The number of pods of a role of the step's workload. Only under spec.steps.
                            byInput:
                              description: Sizes for the calls of the step, such as loop items, whose inputs match. Each is laid over this one, and the first match wins. Only under spec.steps.
                              items:
                                properties:
                                  cpu:
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: 'Short for requests.cpu: 16, 0.5, 500m or auto.'
                                  memory:
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: 'Short for requests.memory: 32G, 1.5Gi or auto.'
                                  gpu:
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: A whole number of GPUs. 0 removes the GPU and hides the node's GPUs from the step.
                                  gpuResource:
                                    type: string
                                    description: The GPU's resource name. Unset means the one the step already uses, or nvidia.com/gpu.
                                  requests:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: Resource requests, as in a Pod.
                                    maxProperties: 32
                                    type: object
                                  limits:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: Resource limits, as in a Pod.
                                    maxProperties: 32
                                    type: object
                                  oomRetry:
                                    properties:
                                      maxMemory:
                                        description: The most memory that a retry may get, such as 128Gi.
                                        x-kubernetes-preserve-unknown-fields: true
                                      factor:
                                        minimum: 1
                                        exclusiveMinimum: true
                                        maximum: 16
                                        type: number
                                        description: How much memory grows after each kill. Unset means 2.
                                      inPlace:
                                        type: boolean
                                        description: Whether to raise a running step's memory before it is killed. Unset means yes.
                                    required:
                                    - maxMemory
                                    type: object
                                    description: After an out-of-memory kill, run the step again with more memory.
                                  match:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: The text or glob that each of these input parameters must match.
                                    maxProperties: 8
                                    minProperties: 1
                                    type: object
                                required:
                                - match
                                type: object
                              maxItems: 32
                              type: array
                            fallback:
                              description: Sizes to try in order, each laid over this one, when the step finds no room or has used up its preemptionRetries.
                              items:
                                properties:
                                  cpu:
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: 'Short for requests.cpu: 16, 0.5, 500m or auto.'
                                  memory:
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: 'Short for requests.memory: 32G, 1.5Gi or auto.'
                                  gpu:
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: A whole number of GPUs. 0 removes the GPU and hides the node's GPUs from the step.
                                  gpuResource:
                                    type: string
                                    description: The GPU's resource name. Unset means the one the step already uses, or nvidia.com/gpu.
                                  requests:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: Resource requests, as in a Pod.
                                    maxProperties: 32
                                    type: object
                                  limits:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: Resource limits, as in a Pod.
                                    maxProperties: 32
                                    type: object
                                  oomRetry:
                                    properties:
                                      maxMemory:
                                        description: The most memory that a retry may get, such as 128Gi.
                                        x-kubernetes-preserve-unknown-fields: true
                                      factor:
                                        minimum: 1
                                        exclusiveMinimum: true
                                        maximum: 16
                                        type: number
                                        description: How much memory grows after each kill. Unset means 2.
                                      inPlace:
                                        type: boolean
                                        description: Whether to raise a running step's memory before it is killed. Unset means yes.
                                    required:
                                    - maxMemory
                                    type: object
                                    description: After an out-of-memory kill, run the step again with more memory.
                                  sharedMemory:
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: The size of /dev/shm, such as 8Gi.
                                  nodeSelector:
                                    additionalProperties:
                                      type: string
                                    description: Node labels, added to those that the step already selects.
                                    type: object
                                  tolerations:
                                    description: Tolerations, added to those that the step already has.
                                    items:
                                      properties:
                                        key:
                                          type: string
                                          description: The taint's key. Empty, with Exists, matches every taint.
                                        operator:
                                          enum:
                                          - Equal
                                          - Exists
                                          type: string
                                          description: Equal (the default) or Exists.
                                        value:
                                          type: string
                                          description: The taint's value, for Equal.
                                        effect:
                                          enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                          type: string
                                          description: The taint's effect. Empty matches every effect.
                                        tolerationSeconds:
                                          type: integer
                                          description: How long a NoExecute taint is tolerated.
                                      type: object
                                    type: array
                                  inheritPlacement:
                                    type: boolean
                                    description: False drops the compiled node selector, tolerations and node affinity first.
                                  preemptionRetries:
                                    maximum: 100
                                    minimum: 0
                                    type: integer
                                    description: How often to run the step again after an eviction, a preemption or a lost node.
                                  profile:
                                    minLength: 1
                                    type: string
                                    description: The name of a SizeProfile to start from. Fields beside it win.
                                type: object
                              maxItems: 8
                              type: array
                            fallbackAfterSeconds:
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                              description: How long to wait for room before falling back. Unset means 600.
                          type: object
                        description: Sizes by template, task or display name, by path (inner/train) or by a glob of these. They win over resources, and exact keys win over globs.
                        maxProperties: 500
                        type: object
                      serviceAccountName:
                        maxLength: 253
                        pattern: ^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        description: The service account of the steps' pods. Unset means as compiled.
                      entrypoint:
                        minLength: 1
                        type: string
                        description: The Argo template to start from. Unset means as compiled.
                      kubeflow:
                        properties:
                          experiment:
                            minLength: 1
                            type: string
                            description: The experiment that the run joins. It is created if missing.
                        type: object
                        description: Submit through Kubeflow Pipelines, not straight to Argo. KFP v2 always does.
                      cache:
                        type: boolean
                        description: Whether steps may reuse cached results. Unset means as compiled.
                      capture:
                        description: Names of small output files to show as values in status.steps.
                        items:
                          type: string
                        type: array
                      activeDeadlineSeconds:
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                        description: How long an attempt may take once Argo has started it, time spent waiting included.
                      rerunToken:
                        x-kubernetes-preserve-unknown-fields: true
                        description: Change it to run again with nothing else changed.
                      retryToken:
                        x-kubernetes-preserve-unknown-fields: true
                        description: Change it to carry a failed or cancelled run on, keeping its finished steps.
                      retryFrom:
                        description: Steps that run again when the run is carried on, although they have succeeded.
                        items:
                          type: string
                        maxItems: 500
                        type: array
                      updatePolicy:
                        enum:
                        - AfterCurrent
                        - Replace
                        - KeepProgress
                        type: string
                        description: What an edit does to a working attempt. AfterCurrent (the default) lets it finish; Replace stops it; KeepProgress gives new sizes to the steps that have not started.
                      queue:
                        properties:
                          name:
                            description: The name of a LocalQueue in the run's namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          priorityClass:
                            maxLength: 63
                            pattern: ^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$
                            type: string
                            description: The name of a WorkloadPriorityClass.
                        required:
                        - name
                        type: object
                        description: The queue of Kueue for the steps' pods and for the workloads that they create.
                      measure:
                        type: boolean
                        description: Whether to measure what steps use. Unset means yes.
                      usageKey:
                        maxLength: 253
                        minLength: 1
                        type: string
                        description: The SizeHistory that the run adds to and `auto` reads. Unset means the pipeline's name.
                      suspend:
                        description: Start no further steps until this is unset.
                        type: boolean
                      cancel:
                        description: Stop the attempt, and start no other while this is set.
                        type: boolean
                      workflowTTLSeconds:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: Remove the Workflow this long after it ends. The SizedRun and its results stay.
                    required:
                    - pipeline
                    type: object
                    description: The spec of each run.
                required:
                - spec
                type: object
                description: What each run is made from.
            required:
            - schedule
            - template
            type: object
            description: When to run, and what.
          status:
            properties:
              observedGeneration:
                description: The generation of the spec that this status answers.
                type: integer
                default: -1
              reason:
                description: How it stands, as one word in CamelCase.
                type: string
              message:
                description: How it stands and the way out, for people.
                type: string
              warnings:
                description: What may surprise you about the sizes.
                items:
                  type: string
                type: array
              conditions:
                description: The state, for kubectl wait, Flux and Argo CD.
                items:
                  properties:
                    type:
                      description: Reconciling, Stalled, Ready, Finished, Succeeded, UpdatePending or ResourcesAsRequested.
                      type: string
                    status:
                      description: True, False or Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    reason:
                      description: The cause, as one word in CamelCase.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    lastTransitionTime:
                      description: When the condition's status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation that it was decided for.
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              nextScheduleTime:
                format: date-time
                type: string
                description: The first time that has not been dealt with. It is past while it has to wait.
              lastScheduleTime:
                format: date-time
                type: string
                description: The latest time that got a run.
              lastSuccessfulTime:
                format: date-time
                type: string
                description: When a run last succeeded.
              lastRun:
                properties:
                  name:
                    description: Its name.
                    type: string
                  phase:
                    description: Pending while it has not ended, and then its phase.
                    type: string
                required:
                - name
                - phase
                type: object
                description: The run of lastScheduleTime.
              active:
                description: The runs that have not ended.
                items:
                  type: string
                type: array
              missed:
                description: The latest ten stretches of times that got no run, newest first.
                items:
                  properties:
                    first:
                      description: The first of these times.
                      format: date-time
                      type: string
                    last:
                      description: The last of them.
                      format: date-time
                      type: string
                    count:
                      description: How many there are. An outage is counted up to 1,000 times.
                      type: integer
                    cause:
                      description: Why they got no run.
                      type: string
                  required:
                  - first
                  - last
                  - count
                  - cause
                  type: object
                type: array
              backfill:
                properties:
                  first:
                    description: Where the range begins.
                    format: date-time
                    type: string
                  last:
                    description: Where it ends, which is no later than when it was asked for.
                    format: date-time
                    type: string
                  digest:
                    description: Of the range as it is written, to tell when it is edited.
                    type: string
                  nextTime:
                    format: date-time
                    type: string
                    description: The next time to run. Unset once all have a run.
                  total:
                    description: The number of its times.
                    type: integer
                  active:
                    description: How many of their runs have not ended.
                    type: integer
                  succeeded:
                    description: How many have succeeded.
                    type: integer
                  failed:
                    description: How many have ended otherwise.
                    type: integer
                required:
                - first
                - last
                - digest
                type: object
                description: How spec.backfill stands.
            type: object
            description: The times that have been run, those that were missed, and the next.
            default:
              observedGeneration: -1
    subresources:
      status: {}
