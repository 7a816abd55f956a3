# Data-parallel training with Kubeflow's Training Operator, written for two pods with one GPU each.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: regression
spec:
  entrypoint: main
  arguments:
    parameters:
      - {name: epochs, value: "100"}
  templates:
    - name: main
      dag:
        tasks:
          - {name: launch, template: launch}
    - name: launch
      resource:
        action: create
        setOwnerReference: true
        successCondition: status.replicaStatuses.Master.succeeded == 1
        failureCondition: status.replicaStatuses.Master.failed > 0
        manifest: |
          apiVersion: kubeflow.org/v1
          kind: PyTorchJob
          metadata:
            generateName: regression-
          spec:
            nprocPerNode: "1"
            pytorchReplicaSpecs:
              Master:
                replicas: 1
                template: &pod
                  spec:
                    containers:
                      - name: pytorch
                        image: pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime
                        env:
                          - {name: EPOCHS, value: "{{workflow.parameters.epochs}}"}
                        command: [torchrun, --no-python, python, -c]
                        args:
                          - |
                            import os, torch
                            torch.distributed.init_process_group("nccl")
                            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
                            model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 1).cuda())
                            optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
                            for _ in range(int(os.environ["EPOCHS"])):
                                x = torch.randn(1024, 8).cuda()
                                loss = (model(x) - x.sum(1, keepdim=True)).square().mean()
                                optimizer.zero_grad(), loss.backward(), optimizer.step()
                            print("loss", loss.item())
                        resources:
                          requests: {cpu: 2, memory: 8Gi}
                          limits: {nvidia.com/gpu: 1}
              Worker:
                replicas: 1
                template: *pod
