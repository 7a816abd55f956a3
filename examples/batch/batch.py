"""Three runs of the taxi pipeline, compared. Set examples/taxi up, then run this from the project's root."""

import pipefit

client = pipefit.Client()
runs = []
for epochs, rate, memory in [(1, 0.002, "128Mi"), (5, 0.05, "256Mi"), (20, 0.1, "512Mi")]:
    parameters = {"pvc_name": "taxi-data", "epochs": epochs, "learning_rate": rate}
    sizes = {"train": {"cpu": "200m", "memory": memory}}
    runs.append(client.submit("examples/taxi/pipeline.tar.gz", parameters, steps=sizes))
table = pipefit.to_dataframe(client.wait_all(runs, timeout=900), ["data_path", "accuracy"])
print(table.to_string())
