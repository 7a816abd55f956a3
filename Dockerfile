# Any image with Python 3.11 or newer and its venv module will do as the base.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
# pip and the build backend stay in /tools, which the final image leaves behind.
RUN python3 -m venv /tools && python3 -m venv --without-pip /opt/pipefit
COPY requirements requirements
RUN /tools/bin/pip install --constraint requirements/dev.txt hatchling \
    && /tools/bin/pip --python /opt/pipefit/bin/python install --no-deps --requirement requirements/operator.txt
COPY pyproject.toml README.md LICENSE ./
COPY operator operator
RUN /tools/bin/hatchling build --target wheel \
    && /tools/bin/pip --python /opt/pipefit/bin/python install --no-deps dist/*.whl

FROM ${BASE_IMAGE}
COPY --from=build /opt/pipefit /opt/pipefit
# Kopf asks for the user's name, and this uid has no entry in /etc/passwd.
ENV USER=pipefit PYTHONUNBUFFERED=1
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/opt/pipefit/bin/pipefit"]
CMD ["operator"]
