# The image of a container or Kubernetes Machine. From the top of the checkout that the host runs:
#
#     docker build --file deploy/worker/Dockerfile --tag botharness-worker .
#
# For more programs, build on it: `FROM botharness-worker`, `USER root`, install them, `USER 1000`.
FROM python:3.13-slim AS build
COPY pyproject.toml README.md LICENSE /source/
COPY actors /source/actors
COPY gateway /source/gateway
COPY harness /source/harness
RUN python -m venv /opt/botharness && /opt/botharness/bin/pip install --no-cache-dir /source

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git openssh-client procps ripgrep \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --home-dir /workspace --no-create-home worker \
    && install --directory --owner worker --group worker /workspace \
    && ln -s /opt/botharness/bin/botharness /usr/local/bin/botharness
COPY --from=build /opt/botharness /opt/botharness
USER 1000
WORKDIR /workspace
ENTRYPOINT ["botharness"]
CMD ["worker", "--root", "/workspace"]
