# Generated from operator/pipefit/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizedrunsweeps.pipefit.dev
spec:
  group: pipefit.dev
  scope: Namespaced
  names:
    kind: SizedRunSweep
    singular: sizedrunsweep
    plural: sizedrunsweeps
    shortNames:
    - szw
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Phase
      jsonPath: .status.phase
      type: string
    - name: Reason
      jsonPath: .status.reason
      type: string
    - name: Progress
      jsonPath: .status.progress
      type: string
    - name: Failed
      jsonPath: .status.failed
      type: integer
    - name: Best
      jsonPath: .status.best.run
      type: string
    - name: Value
      jsonPath: .status.best.value
      type: number
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
    - name: Message
      jsonPath: .status.message
      type: string
      priority: 1
    schema:
      openAPIV3Schema:
        description: Makes one SizedRun for each combination of parameters and sizes.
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
              matrix:
                properties:
                  parameters:
                    additionalProperties:
                      items:
                        x-kubernetes-preserve-unknown-fields: true
                      minItems: 1
                      type: array
                    description: The values to try for each of these parameters.
                    maxProperties: 20
                    type: object
                  steps:
                    additionalProperties:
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
                      maxItems: 50
                      minItems: 1
                      type: array
                    description: The sizes to try for each of these keys of spec.steps, each laid over the template's.
                    maxProperties: 8
                    type: object
                type: object
                description: What to vary. Every combination gets one run, up to 1,000.
              parallelism:
                description: How many runs work at once. Unset means 3.
                maximum: 1000
                minimum: 1
                type: integer
              maxFailures:
                maximum: 1000
                minimum: 0
                type: integer
                description: How many runs may fail. After one more, no further run starts. Unset runs them all, and the sweep fails if any did.
              objective:
                properties:
                  key:
                    description: A metric or an output, such as train.accuracy; or duration, cost, STEP.duration or STEP.cost.
                    minLength: 1
                    type: string
                  goal:
                    description: Maximize or Minimize.
                    enum:
                    - Maximize
                    - Minimize
                    type: string
                required:
                - key
                - goal
                type: object
                description: What makes a run the best.
              suspend:
                description: Start no further run. Those that work go on.
                type: boolean
              cancel:
                description: Cancel the runs that work, and start no other.
                type: boolean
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
                description: What each run is made from. An edit holds for the runs that are yet to be made.
            required:
            - matrix
            - template
            type: object
            description: What to vary, and what to run.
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
              phase:
                description: Pending, Running, Rejected, Succeeded, Failed or Cancelled.
                type: string
              progress:
                type: string
                description: Runs that have ended out of all, such as 4/6.
              total:
                description: The number of combinations.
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
              best:
                properties:
                  run:
                    description: Its name.
                    type: string
                  value:
                    description: Its value of the objective. A duration is in seconds.
                    type: number
                  parameters:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: Its values from the matrix.
                    type: object
                  steps:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: Its sizes from the matrix.
                    type: object
                required:
                - run
                - value
                type: object
                description: The best of the succeeded runs so far.
              startTime:
                format: date-time
                type: string
                description: When the first run was made.
              completionTime:
                format: date-time
                type: string
                description: When the sweep ended.
              rankedBy:
                type: string
                description: The objective that chose the best run.
              unranked:
                type: string
                description: Why a succeeded run has no value, if any has none.
              retryToken:
                type: string
                description: That of the template, when it was last seen.
              started:
                description: The operator's record of each combination that has had a run, so that none has two.
                type: string
            type: object
            description: How its runs stand, and the best of them.
            default:
              observedGeneration: -1
    subresources:
      status: {}
