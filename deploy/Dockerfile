# Build from the repository's root: docker build -f deploy/Dockerfile -t skillyard:0.1.0 .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked \
    && mkdir -p /image/usr/local/bin \
    && cd target/release \
    && install skillyard skillyard-auth skillyard-registry skillyard-compute-broker /image/usr/local/bin/

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --user-group --home-dir /data --create-home skillyard
COPY --from=build /image/ /
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV SKILLYARD_LISTEN=0.0.0.0:7433 SKILLYARD_DATA_DIR=/data/server
EXPOSE 7433
CMD ["skillyard", "serve"]
