# Puts made-up trips on the volume, then stays, so that `kubectl cp` can reach the volume through it.
apiVersion: v1
kind: Pod
metadata:
  name: taxi-data
spec:
  terminationGracePeriodSeconds: 1
  initContainers:
    - name: generate
      image: python:3.11-slim
      command: [python3, /generator/generate.py, /mnt/volume/data]
      volumeMounts:
        - {name: volume, mountPath: /mnt/volume}
        - {name: generator, mountPath: /generator}
  containers:
    - name: main
      image: python:3.11-slim
      command: [sleep, infinity]
      volumeMounts:
        - {name: volume, mountPath: /mnt/volume}
  volumes:
    - name: volume
      persistentVolumeClaim: {claimName: taxi-data}
    - name: generator
      configMap: {name: taxi-generator}
