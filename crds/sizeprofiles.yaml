# Generated from operator/pipefit/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizeprofiles.pipefit.dev
spec:
  group: pipefit.dev
  scope: Cluster
  names:
    kind: SizeProfile
    singular: sizeprofile
    plural: sizeprofiles
    shortNames:
    - szp
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: CPU
      jsonPath: .spec.cpu
      type: string
    - name: Memory
      jsonPath: .spec.memory
      type: string
    - name: GPU
      jsonPath: .spec.gpu
      type: string
    - name: GPU resource
      jsonPath: .spec.gpuResource
      type: string
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
    schema:
      openAPIV3Schema:
        description: A named size that an administrator keeps.
        type: object
        required:
        - spec
        properties:
          spec:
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
              pricePerHour:
                maximum: 1000000000.0
                minimum: 0
                type: number
                description: What a step of this size costs in an hour, in your own currency.
            type: object
            description: The size that a run gets by naming this profile.
