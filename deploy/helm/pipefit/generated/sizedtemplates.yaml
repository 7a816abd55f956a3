# Generated from operator/pipefit/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizedtemplates.pipefit.dev
spec:
  group: pipefit.dev
  scope: Namespaced
  names:
    kind: SizedTemplate
    singular: sizedtemplate
    plural: sizedtemplates
    shortNames:
    - szt
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Ready
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      type: string
    - name: Reason
      jsonPath: .status.reason
      type: string
    - name: CPU
      jsonPath: .status.largestStep.cpu
      type: string
    - name: Memory
      jsonPath: .status.largestStep.memory
      type: string
    - name: GPU
      jsonPath: .status.largestStep.gpu
      type: string
    - name: Measured
      jsonPath: .status.measured
      type: integer
    - name: Updated
      jsonPath: .status.lastUpdateTime
      type: date
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
    - name: Message
      jsonPath: .status.message
      type: string
      priority: 1
    schema:
      openAPIV3Schema:
        description: Keeps a sized Argo WorkflowTemplate of the same name, and measures its Workflows.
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
                    description: 'Refused: it needs a SizedRun.'
                type: object
                description: Where the compiled pipeline is. Set exactly one field.
              parameters:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: Defaults for the parameters, which stay open.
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
                        description: 'Refused if true: it needs a SizedRun.'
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
                    description: 'Refused unless 0: it needs a SizedRun.'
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
                              description: 'Refused if true: it needs a SizedRun.'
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
                    description: 'Refused: it needs a SizedRun.'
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
                    description: 'Refused unless 0: it needs a SizedRun.'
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
                          description: 'Refused if true: it needs a SizedRun.'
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
                      description: 'Refused unless 0: it needs a SizedRun.'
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
                                description: 'Refused if true: it needs a SizedRun.'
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
                      description: 'Refused: it needs a SizedRun.'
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
                      description: 'Refused unless 0: it needs a SizedRun.'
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
                description: 'Refused: it needs a SizedRun.'
                x-kubernetes-preserve-unknown-fields: true
              cache:
                type: boolean
                description: Whether steps may reuse cached results. Unset means as compiled.
              capture:
                description: 'Refused: it needs a SizedRun.'
                x-kubernetes-preserve-unknown-fields: true
              activeDeadlineSeconds:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: How long an attempt may take once Argo has started it, time spent waiting included.
              rerunToken:
                description: 'Refused: it needs a SizedRun.'
                x-kubernetes-preserve-unknown-fields: true
              retryToken:
                description: 'Refused: it needs a SizedRun.'
                x-kubernetes-preserve-unknown-fields: true
              retryFrom:
                description: 'Refused: it needs a SizedRun.'
                x-kubernetes-preserve-unknown-fields: true
              updatePolicy:
                enum:
                - Immediately
                - WhenIdle
                type: string
                description: When the WorkflowTemplate is updated. WhenIdle waits until none of its Workflows works, which Argo's Secure mode needs. Unset means Immediately.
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
                description: 'Refused: it needs a SizedRun.'
                x-kubernetes-preserve-unknown-fields: true
              cancel:
                description: 'Refused: it needs a SizedRun.'
                x-kubernetes-preserve-unknown-fields: true
              workflowTTLSeconds:
                description: 'Refused: it needs a SizedRun.'
                x-kubernetes-preserve-unknown-fields: true
            required:
            - pipeline
            type: object
            description: The pipeline, and the sizes of the WorkflowTemplate that is made from it.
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
              lastUpdateTime:
                format: date-time
                type: string
                description: When the WorkflowTemplate was last written.
              templateGeneration:
                type: integer
                description: The WorkflowTemplate's generation then.
              largestStep:
                properties:
                  cpu:
                    type: string
                    description: Its CPU request, or else its limit.
                  memory:
                    type: string
                    description: Its memory request, or else its limit.
                  gpu:
                    type: string
                    description: Its number of GPUs.
                type: object
                description: The size of the step with the most GPUs, then CPU, then memory.
              sizes:
                description: The WorkflowTemplate's sizes.
                items:
                  properties:
                    steps:
                      description: The steps of this size, by the paths that spec.steps uses. A case is STEP[NAME].
                      items:
                        type: string
                      type: array
                    resources:
                      properties:
                        requests:
                          additionalProperties:
                            type: string
                          description: The container's requests.
                          type: object
                        limits:
                          additionalProperties:
                            type: string
                          description: The container's limits.
                          type: object
                      type: object
                      description: The size of their first try.
                    replicas:
                      type: integer
                      description: For roles of workloads, the number of pods of each.
                    maxMemory:
                      type: string
                      description: The most memory that oomRetry may give them.
                    inPlace:
                      type: boolean
                      description: False where oomRetry may not grow a running pod.
                    sharedMemory:
                      type: string
                      description: The size of /dev/shm, where the run sets it.
                    auto:
                      additionalProperties:
                        type: integer
                      description: For cpu or memory that is auto, how many measurements chose it. 0 is as compiled.
                      type: object
                    pricePerHour:
                      type: number
                      description: That of their SizeProfile, where it has one.
                  required:
                  - steps
                  type: object
                type: array
              sizesOmitted:
                type: integer
                description: How many steps were left out of sizes to bound it.
              pipelineDigest:
                type: string
                description: The SHA-256 of the pipeline that it was made from.
              usageKey:
                type: string
                description: The key of its SizeHistory. Unset if it is not measured.
              measured:
                description: How many of its Workflows have been measured.
                type: integer
              workflows:
                description: The latest of them, newest first. They outlive the Workflows.
                items:
                  properties:
                    name:
                      description: The Workflow's name.
                      type: string
                    phase:
                      description: Succeeded or Failed.
                      type: string
                    startTime:
                      format: date-time
                      type: string
                      description: When it started.
                    completionTime:
                      format: date-time
                      type: string
                      description: When it ended.
                    usageKey:
                      type: string
                      description: The key of the SizeHistory that it was added to.
                    usage:
                      properties:
                        cpuHours:
                          properties:
                            requested:
                              type: number
                              description: The request times the duration, over all tries.
                            used:
                              type: number
                              description: The use times the duration, over the measured tries.
                            wasted:
                              type: number
                              description: What measured tries requested and did not use, and all that was requested by tries that ran out of memory.
                          type: object
                          description: Core-hours. The use is the mean.
                        memoryGiBHours:
                          properties:
                            requested:
                              type: number
                              description: The request times the duration, over all tries.
                            used:
                              type: number
                              description: The use times the duration, over the measured tries.
                            wasted:
                              type: number
                              description: What measured tries requested and did not use, and all that was requested by tries that ran out of memory.
                          type: object
                          description: GiB-hours. The use is the peak, less the page cache where samples tell the two apart.
                        gpuHours:
                          properties:
                            requested:
                              type: number
                              description: The request times the duration, over all tries.
                            used:
                              type: number
                              description: The use times the duration, over the measured tries.
                            wasted:
                              type: number
                              description: What measured tries requested and did not use, and all that was requested by tries that ran out of memory.
                          type: object
                          description: GPU-hours. The use is the mean utilisation.
                        cost:
                          type: number
                          description: The price of what was requested, where there are prices.
                        wastedCost:
                          type: number
                          description: The part of cost that was wasted.
                        tries:
                          description: How many tries are counted.
                          type: integer
                        unmeasuredTries:
                          description: How many of them have no figure for memory.
                          type: integer
                        steps:
                          description: The same for each step, a loop as one, the most wasteful first.
                          items:
                            properties:
                              cpuHours:
                                properties:
                                  requested:
                                    type: number
                                    description: The request times the duration, over all tries.
                                  used:
                                    type: number
                                    description: The use times the duration, over the measured tries.
                                  wasted:
                                    type: number
                                    description: What measured tries requested and did not use, and all that was requested by tries that ran out of memory.
                                type: object
                                description: Core-hours. The use is the mean.
                              memoryGiBHours:
                                properties:
                                  requested:
                                    type: number
                                    description: The request times the duration, over all tries.
                                  used:
                                    type: number
                                    description: The use times the duration, over the measured tries.
                                  wasted:
                                    type: number
                                    description: What measured tries requested and did not use, and all that was requested by tries that ran out of memory.
                                type: object
                                description: GiB-hours. The use is the peak, less the page cache where samples tell the two apart.
                              gpuHours:
                                properties:
                                  requested:
                                    type: number
                                    description: The request times the duration, over all tries.
                                  used:
                                    type: number
                                    description: The use times the duration, over the measured tries.
                                  wasted:
                                    type: number
                                    description: What measured tries requested and did not use, and all that was requested by tries that ran out of memory.
                                type: object
                                description: GPU-hours. The use is the mean utilisation.
                              cost:
                                type: number
                                description: The price of what was requested, where there are prices.
                              wastedCost:
                                type: number
                                description: The part of cost that was wasted.
                              tries:
                                description: How many tries are counted.
                                type: integer
                              unmeasuredTries:
                                description: How many of them have no figure for memory.
                                type: integer
                              name:
                                description: The step's path, without loop items.
                                type: string
                              requests:
                                additionalProperties:
                                  type: string
                                description: The most cpu, memory and gpu that a try requested.
                                type: object
                              peakMemory:
                                type: string
                                description: The highest peak of any try.
                              memoryBasis:
                                type: string
                                description: 'Of that peak: Exact, UpperBound or Sampled.'
                              gpuUtilization:
                                type: integer
                                description: The mean over the measured tries, in percent.
                            required:
                            - name
                            type: object
                          type: array
                        stepsOmitted:
                          type: integer
                          description: How many steps were left out to bound the list.
                      type: object
                      description: What its steps requested, used and wasted.
                  required:
                  - name
                  - phase
                  type: object
                type: array
            type: object
            description: How the WorkflowTemplate stands, and what its Workflows have used.
            default:
              observedGeneration: -1
    subresources:
      status: {}
