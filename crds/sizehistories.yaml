# Generated from operator/pipefit/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sizehistories.pipefit.dev
spec:
  group: pipefit.dev
  scope: Namespaced
  names:
    kind: SizeHistory
    singular: sizehistory
    plural: sizehistories
    shortNames:
    - szh
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Key
      jsonPath: .spec.key
      type: string
    - name: Attempts
      jsonPath: .status.attempts
      type: integer
    - name: Last record
      jsonPath: .status.lastRecordTime
      type: date
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
    schema:
      openAPIV3Schema:
        description: What the steps of one pipeline have used. Deleting it forgets.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              key:
                description: The usageKey of its runs, or else their pipeline's name.
                type: string
            required:
            - key
            type: object
            description: Whose history it is.
          status:
            properties:
              attempts:
                description: How many attempts have been recorded.
                type: integer
              lastRecordTime:
                format: date-time
                type: string
                description: When the latest one was.
              recorded:
                description: Marks of the latest attempts, so that none is counted twice.
                items:
                  type: string
                type: array
              steps:
                description: The most recently measured first.
                items:
                  properties:
                    name:
                      description: The step's path, without loop items.
                      type: string
                    requests:
                      additionalProperties:
                        type: string
                      description: The cpu and memory that it last started with.
                      type: object
                    suggested:
                      additionalProperties:
                        type: string
                      description: The cpu and memory that its measurements suggest.
                      type: object
                    measurements:
                      description: Its tries that succeeded or ran out of memory, oldest first.
                      items:
                        properties:
                          peakMemory:
                            type: string
                            description: The memory that the try needed.
                          basis:
                            enum:
                            - UpperBound
                            - Sampled
                            - Killed
                            type: string
                            description: Unset means exact. With Killed, peakMemory is the limit that was too small.
                          limit:
                            type: string
                            description: Beside an upper bound, the memory that was enough.
                          grownTo:
                            type: string
                            description: The limit to which it was raised while running.
                          seconds:
                            description: How long it ran.
                            maximum: 2147483648
                            minimum: 1
                            type: integer
                          cpu:
                            type: string
                            description: The mean number of cores that it used.
                        type: object
                      type: array
                    items:
                      description: For a loop, its hungriest items, each with its own measurements.
                      items:
                        properties:
                          inputs:
                            additionalProperties:
                              type: string
                            description: The inputs that tell it from the loop's other items.
                            minProperties: 1
                            type: object
                          attempts:
                            description: How many attempts have measured it.
                            type: integer
                          missed:
                            description: How many have measured the loop without it since.
                            type: integer
                          requests:
                            additionalProperties:
                              type: string
                            description: The cpu and memory that it last started with.
                            type: object
                          measurements:
                            description: Its tries, oldest first.
                            items:
                              properties:
                                peakMemory:
                                  type: string
                                  description: The memory that the try needed.
                                basis:
                                  enum:
                                  - UpperBound
                                  - Sampled
                                  - Killed
                                  type: string
                                  description: Unset means exact. With Killed, peakMemory is the limit that was too small.
                                limit:
                                  type: string
                                  description: Beside an upper bound, the memory that was enough.
                                grownTo:
                                  type: string
                                  description: The limit to which it was raised while running.
                                seconds:
                                  description: How long it ran.
                                  maximum: 2147483648
                                  minimum: 1
                                  type: integer
                                cpu:
                                  type: string
                                  description: The mean number of cores that it used.
                              type: object
                            type: array
                        required:
                        - inputs
                        type: object
                      type: array
                  required:
                  - name
                  type: object
                type: array
            type: object
            description: The measurements of each step, and the size that they suggest.
