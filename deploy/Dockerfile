# Two images. From the top of the checkout:
#
#     docker build --file deploy/Dockerfile --tag botharness .
#     docker build --file deploy/Dockerfile --target worker --tag botharness-worker .
#
# For more programs, build on one: `FROM botharness-worker`, `USER root`, install them, `USER 1000`.
FROM python:3.13-slim AS build
COPY pyproject.toml README.md LICENSE /source/
COPY actors /source/actors
COPY gateway /source/gateway
COPY harness /source/harness
RUN python -m venv /opt/botharness && /opt/botharness/bin/pip install --no-cache-dir /source

FROM python:3.13-slim AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git openssh-client procps ripgrep \
    && rm -rf /var/lib/apt/lists/* \
    && ln -s /opt/botharness/bin/botharness /usr/local/bin/botharness
COPY --from=build /opt/botharness /opt/botharness
ENTRYPOINT ["botharness"]

# For a container or Kubernetes Machine. Build it from the checkout that the host runs.
FROM base AS worker
RUN useradd --uid 1000 --home-dir /workspace --no-create-home worker \
    && install --directory --owner worker --group worker /workspace
USER 1000
WORKDIR /workspace
CMD ["worker", "--root", "/workspace"]

FROM base AS host
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --home-dir /data --no-create-home botharness \
    && install --directory --owner botharness --group botharness --mode 700 /data
ENV BOTHARNESS_HOME=/data/profile
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 7311
HEALTHCHECK --timeout=10s --start-period=2m \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:7311/healthz"]
CMD ["serve", "--host", "0.0.0.0"]
