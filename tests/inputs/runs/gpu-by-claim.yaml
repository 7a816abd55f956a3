apiVersion: pipefit.dev/v1alpha1
kind: SizedRun
metadata: {name: gpu-by-claim}
spec:
  steps:
    learn: {gpu: 2}
  pipeline:
    inline: |
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      metadata: {name: job}
      spec:
        entrypoint: learn
        templates:
          - name: learn
            podSpecPatch: '{"resourceClaims": [{"name": "card", "resourceClaimTemplateName": "single-gpu"}]}'
            container:
              image: busybox
              command: [echo, learn]
              resources: {claims: [{name: card}]}
