# Generated from operator/pipefit/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizedruns.pipefit.dev
spec:
  group: pipefit.dev
  scope: Namespaced
  names:
    kind: SizedRun
    singular: sizedrun
    plural: sizedruns
    shortNames:
    - szr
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
    - name: CPU
      jsonPath: .status.largestStep.cpu
      type: string
    - name: Memory
      jsonPath: .status.largestStep.memory
      type: string
    - name: GPU
      jsonPath: .status.largestStep.gpu
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
    - name: Attempt
      jsonPath: .status.attempt
      type: integer
      priority: 1
    - name: Workflow
      jsonPath: .status.workflowName
      type: string
      priority: 1
    - name: Message
      jsonPath: .status.message
      type: string
      priority: 1
    schema:
      openAPIV3Schema:
        description: A run of a compiled Argo or Kubeflow pipeline with the CPU, memory and GPUs that it needs.
        type: object
        required:
        - spec
        properties:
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
            description: The pipeline, and the size that this run needs.
          status:
            properties:
              attempt:
                description: The attempt's number, from 1.
                type: integer
              cause:
                type: string
                description: 'Why it was made: Created, Edit, Retry or ArgoRetry.'
              phase:
                description: Pending, Submitted, Running, Rejected, Succeeded, Failed or Cancelled.
                type: string
              reason:
                description: The cause of the phase, as one word in CamelCase.
                type: string
              message:
                description: The cause of the phase and the way out, for people.
                type: string
              workflowName:
                type: string
                description: The attempt's Argo Workflow, once submitted.
              startTime:
                format: date-time
                type: string
                description: When the attempt was submitted.
              completionTime:
                format: date-time
                type: string
                description: When the attempt ended.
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
              pipelineDigest:
                type: string
                description: The SHA-256 of the pipeline that was submitted, and of the templates it refers to.
              partHashes:
                additionalProperties:
                  type: string
                description: Digests of parts of the spec, which tell what an edit has changed.
                type: object
              kubeflow:
                properties:
                  runId:
                    type: string
                    description: The run's id in Kubeflow Pipelines.
                  experimentId:
                    type: string
                    description: The id of its experiment.
                  requestedTime:
                    format: date-time
                    type: string
                    description: When the operator set out to create the run. From then on the run may exist.
                  uncachedSteps:
                    items:
                      type: string
                    type: array
                    description: 'KFP v2: the steps that a retry would not find in the cache, or * for all.'
                type: object
                description: Set where the attempt goes through Kubeflow Pipelines.
              workflowRemoved:
                type: boolean
                description: The operator has enforced workflowTTLSeconds.
              definitionHash:
                type: string
                description: A digest of the fields that define the attempt. A different one starts another.
              progress:
                type: string
                description: Steps done out of the steps known so far, such as 2/5.
              warnings:
                description: What may surprise you, found when the attempt was submitted.
                items:
                  type: string
                type: array
              sizes:
                description: The sizes that were submitted.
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
              defaultParameters:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: The values of the parameters that spec.parameters left alone.
                type: object
              usageKey:
                type: string
                description: The key of its SizeHistory. Unset if it is not measured.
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
                description: What the attempt's steps requested, used and wasted.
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
              steps:
                description: The attempt's steps in execution order. They outlive the Workflow.
                items:
                  properties:
                    name:
                      description: 'The step''s path, unique within the attempt: train, inner/train or train(0:small).'
                      type: string
                    displayName:
                      type: string
                      description: The name that the pipeline's author gave it to show.
                    template:
                      type: string
                      description: The template or component that it runs.
                    after:
                      description: The steps that it directly follows.
                      items:
                        type: string
                      type: array
                    phase:
                      type: string
                      description: Pending, Running, Succeeded, Failed or Skipped.
                    message:
                      type: string
                      description: Why the step waits, failed or was skipped.
                    cached:
                      type: boolean
                      description: Its results come from a cache, not from running it.
                    keptFrom:
                      type: integer
                      description: The earlier attempt that ran it. It has not run again.
                    startTime:
                      format: date-time
                      type: string
                      description: When the step's first try was created.
                    completionTime:
                      format: date-time
                      type: string
                      description: When the step ended.
                    podName:
                      type: string
                      description: The pod of the step's latest try.
                    container:
                      type: string
                      description: Its container in that pod. Unset means main.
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
                      description: The size of the step's latest try.
                    parts:
                      description: Its other containers that the run sizes, or the roles of the workload that it sizes.
                      items:
                        properties:
                          name:
                            description: The container or role, as in the key step/NAME.
                            type: string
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
                            description: Its size. For a role, that of each pod.
                          workload:
                            type: string
                            description: For a role, the kind of the workload, such as Job.
                          replicas:
                            type: integer
                            description: For a role, the number of its pods, where that is known.
                          container:
                            type: string
                            description: For a role, the container that has the size.
                          oomKilled:
                            type: boolean
                            description: It ran out of memory, and the step failed.
                        required:
                        - name
                        type: object
                      type: array
                    usage:
                      properties:
                        seconds:
                          type: integer
                          description: How long it ran, without the time spent waiting.
                        peakMemory:
                          type: string
                          description: The most memory that it used.
                        memoryBasis:
                          type: string
                          description: 'Of peakMemory: Exact, UpperBound or Sampled.'
                        workingSet:
                          type: string
                          description: Beside an upper bound, the most memory that was sampled, without idle page cache.
                        cpu:
                          type: string
                          description: The mean number of cores that it used.
                        cpuBasis:
                          type: string
                          description: 'Of cpu: Exact or Sampled.'
                        gpuMemory:
                          type: string
                          description: The most memory that it used on any one GPU.
                        gpuUtilization:
                          type: integer
                          description: The mean utilisation of its GPUs, in percent.
                        gpuBasis:
                          type: string
                          description: 'Of the two GPU figures: Sampled.'
                      type: object
                      description: What its latest try used.
                    tries:
                      type: integer
                      description: How often it was started. Unset means at most once.
                    oomKills:
                      description: The memory limits at which its tries were killed, in order.
                      items:
                        type: string
                      type: array
                    growths:
                      description: The memory limits to which it was raised while running, in order.
                      items:
                        type: string
                      type: array
                    preemptions:
                      description: The causes for which its pods were taken away, in order.
                      items:
                        type: string
                      type: array
                    fallback:
                      properties:
                        position:
                          description: Which entry of fallback it got, from 1.
                          type: integer
                        reason:
                          description: 'Why the size before was given up: NoRoom, Preempted or CannotFit.'
                          type: string
                        message:
                          description: The same, for people.
                          type: string
                      required:
                      - position
                      - reason
                      type: object
                      description: Set where it has one of its fallback sizes.
                    case:
                      properties:
                        name:
                          description: What it matches, as in shard=us-*. status.sizes has it as STEP[NAME].
                          type: string
                        key:
                          type: string
                          description: The key of spec.steps that has it. Unset if auto made it.
                        position:
                          type: integer
                          description: Which entry of that key's byInput it is, from 1.
                      required:
                      - name
                      type: object
                      description: The case, of byInput or auto, that its inputs match.
                    inputs:
                      additionalProperties:
                        type: string
                      description: Input values by name.
                      type: object
                    outputs:
                      additionalProperties:
                        type: string
                      description: Output values by name, with a script's result and the exitCode.
                      type: object
                    metrics:
                      additionalProperties:
                        type: number
                      description: Metrics by name.
                      type: object
                    nonFiniteMetrics:
                      additionalProperties:
                        type: string
                      description: 'Metrics that JSON has no number for: nan, inf or -inf.'
                      type: object
                    artifacts:
                      additionalProperties:
                        type: string
                      description: Locations of output artifacts.
                      type: object
                    properties:
                      type: object
                      additionalProperties:
                        type: string
                      description: Custom properties in ML Metadata.
                    truncated:
                      description: 'What was cut to bound the status: a value (outputs.report) or some entries (outputs).'
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  type: object
                type: array
              stepsOmitted:
                type: integer
                description: How many steps were left out to bound the status.
              missingResults:
                type: string
                description: Which results could not be read, and why.
              observedGeneration:
                description: The generation of the spec that this status answers.
                type: integer
                default: -1
              history:
                description: The ten attempts before this one, newest first.
                items:
                  properties:
                    attempt:
                      description: The attempt's number, from 1.
                      type: integer
                    cause:
                      type: string
                      description: 'Why it was made: Created, Edit, Retry or ArgoRetry.'
                    phase:
                      description: Pending, Submitted, Running, Rejected, Succeeded, Failed or Cancelled.
                      type: string
                    reason:
                      description: The cause of the phase, as one word in CamelCase.
                      type: string
                    message:
                      description: The cause of the phase and the way out, for people.
                      type: string
                    workflowName:
                      type: string
                      description: The attempt's Argo Workflow, once submitted.
                    startTime:
                      format: date-time
                      type: string
                      description: When the attempt was submitted.
                    completionTime:
                      format: date-time
                      type: string
                      description: When the attempt ended.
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
                    pipelineDigest:
                      type: string
                      description: The SHA-256 of the pipeline that was submitted, and of the templates it refers to.
                    partHashes:
                      additionalProperties:
                        type: string
                      description: Digests of parts of the spec, which tell what an edit has changed.
                      type: object
                    kubeflow:
                      properties:
                        runId:
                          type: string
                          description: The run's id in Kubeflow Pipelines.
                        experimentId:
                          type: string
                          description: The id of its experiment.
                        requestedTime:
                          format: date-time
                          type: string
                          description: When the operator set out to create the run. From then on the run may exist.
                        uncachedSteps:
                          items:
                            type: string
                          type: array
                          description: 'KFP v2: the steps that a retry would not find in the cache, or * for all.'
                      type: object
                      description: Set where the attempt goes through Kubeflow Pipelines.
                    workflowRemoved:
                      type: boolean
                      description: The operator has enforced workflowTTLSeconds.
                  type: object
                type: array
              abandonedRunIds:
                description: The last 50 Kubeflow run ids that were given up on. A run that has one is deleted.
                items:
                  type: string
                type: array
              previousResults:
                properties:
                  definitionHash:
                    type: string
                    description: A digest of the fields that define the attempt. A different one starts another.
                  progress:
                    type: string
                    description: Steps done out of the steps known so far, such as 2/5.
                  warnings:
                    description: What may surprise you, found when the attempt was submitted.
                    items:
                      type: string
                    type: array
                  sizes:
                    description: The sizes that were submitted.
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
                  defaultParameters:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: The values of the parameters that spec.parameters left alone.
                    type: object
                  usageKey:
                    type: string
                    description: The key of its SizeHistory. Unset if it is not measured.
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
                    description: What the attempt's steps requested, used and wasted.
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
                  steps:
                    description: The attempt's steps in execution order. They outlive the Workflow.
                    items:
                      properties:
                        name:
                          description: 'The step''s path, unique within the attempt: train, inner/train or train(0:small).'
                          type: string
                        displayName:
                          type: string
                          description: The name that the pipeline's author gave it to show.
                        template:
                          type: string
                          description: The template or component that it runs.
                        after:
                          description: The steps that it directly follows.
                          items:
                            type: string
                          type: array
                        phase:
                          type: string
                          description: Pending, Running, Succeeded, Failed or Skipped.
                        message:
                          type: string
                          description: Why the step waits, failed or was skipped.
                        cached:
                          type: boolean
                          description: Its results come from a cache, not from running it.
                        keptFrom:
                          type: integer
                          description: The earlier attempt that ran it. It has not run again.
                        startTime:
                          format: date-time
                          type: string
                          description: When the step's first try was created.
                        completionTime:
                          format: date-time
                          type: string
                          description: When the step ended.
                        podName:
                          type: string
                          description: The pod of the step's latest try.
                        container:
                          type: string
                          description: Its container in that pod. Unset means main.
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
                          description: The size of the step's latest try.
                        parts:
                          description: Its other containers that the run sizes, or the roles of the workload that it sizes.
                          items:
                            properties:
                              name:
                                description: The container or role, as in the key step/NAME.
                                type: string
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
                                description: Its size. For a role, that of each pod.
                              workload:
                                type: string
                                description: For a role, the kind of the workload, such as Job.
                              replicas:
                                type: integer
                                description: For a role, the number of its pods, where that is known.
                              container:
                                type: string
                                description: For a role, the container that has the size.
                              oomKilled:
                                type: boolean
                                description: It ran out of memory, and the step failed.
                            required:
                            - name
                            type: object
                          type: array
                        usage:
                          properties:
                            seconds:
                              type: integer
                              description: How long it ran, without the time spent waiting.
                            peakMemory:
                              type: string
                              description: The most memory that it used.
                            memoryBasis:
                              type: string
                              description: 'Of peakMemory: Exact, UpperBound or Sampled.'
                            workingSet:
                              type: string
                              description: Beside an upper bound, the most memory that was sampled, without idle page cache.
                            cpu:
                              type: string
                              description: The mean number of cores that it used.
                            cpuBasis:
                              type: string
                              description: 'Of cpu: Exact or Sampled.'
                            gpuMemory:
                              type: string
                              description: The most memory that it used on any one GPU.
                            gpuUtilization:
                              type: integer
                              description: The mean utilisation of its GPUs, in percent.
                            gpuBasis:
                              type: string
                              description: 'Of the two GPU figures: Sampled.'
                          type: object
                          description: What its latest try used.
                        tries:
                          type: integer
                          description: How often it was started. Unset means at most once.
                        oomKills:
                          description: The memory limits at which its tries were killed, in order.
                          items:
                            type: string
                          type: array
                        growths:
                          description: The memory limits to which it was raised while running, in order.
                          items:
                            type: string
                          type: array
                        preemptions:
                          description: The causes for which its pods were taken away, in order.
                          items:
                            type: string
                          type: array
                        fallback:
                          properties:
                            position:
                              description: Which entry of fallback it got, from 1.
                              type: integer
                            reason:
                              description: 'Why the size before was given up: NoRoom, Preempted or CannotFit.'
                              type: string
                            message:
                              description: The same, for people.
                              type: string
                          required:
                          - position
                          - reason
                          type: object
                          description: Set where it has one of its fallback sizes.
                        case:
                          properties:
                            name:
                              description: What it matches, as in shard=us-*. status.sizes has it as STEP[NAME].
                              type: string
                            key:
                              type: string
                              description: The key of spec.steps that has it. Unset if auto made it.
                            position:
                              type: integer
                              description: Which entry of that key's byInput it is, from 1.
                          required:
                          - name
                          type: object
                          description: The case, of byInput or auto, that its inputs match.
                        inputs:
                          additionalProperties:
                            type: string
                          description: Input values by name.
                          type: object
                        outputs:
                          additionalProperties:
                            type: string
                          description: Output values by name, with a script's result and the exitCode.
                          type: object
                        metrics:
                          additionalProperties:
                            type: number
                          description: Metrics by name.
                          type: object
                        nonFiniteMetrics:
                          additionalProperties:
                            type: string
                          description: 'Metrics that JSON has no number for: nan, inf or -inf.'
                          type: object
                        artifacts:
                          additionalProperties:
                            type: string
                          description: Locations of output artifacts.
                          type: object
                        properties:
                          type: object
                          additionalProperties:
                            type: string
                          description: Custom properties in ML Metadata.
                        truncated:
                          description: 'What was cut to bound the status: a value (outputs.report) or some entries (outputs).'
                          items:
                            type: string
                          type: array
                      required:
                      - name
                      type: object
                    type: array
                  stepsOmitted:
                    type: integer
                    description: How many steps were left out to bound the status.
                  missingResults:
                    type: string
                    description: Which results could not be read, and why.
                type: object
                description: The results of the attempt before. Undoing an edit that never started brings them back.
            type: object
            description: How the latest attempt stands, and its results.
            default:
              observedGeneration: -1
    subresources:
      status: {}
