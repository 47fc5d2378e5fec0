# "In a container" in docs/guides/operating-a-server.md says how to use this.
ARG BUILDER=rust:1-bookworm
ARG BASE=debian:bookworm-slim

FROM ${BUILDER} AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --bin govledger

FROM ${BASE}
# The roots are for webhooks and witnesses. A new volume takes its owner and mode from the folder under it.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 govledger \
    && useradd --no-log-init --uid 10001 --gid 10001 --home-dir /var/lib/govledger --shell /usr/sbin/nologin govledger \
    && install -d -m 700 -o govledger -g govledger /var/lib/govledger /var/backups/govledger
COPY --from=build /source/target/release/govledger /usr/local/bin/govledger

USER 10001:10001
ENV GOVLEDGER_DATA_DIR=/var/lib/govledger GOVLEDGER_LISTEN=0.0.0.0:3847
WORKDIR /var/lib/govledger
VOLUME /var/lib/govledger
EXPOSE 3847
ENTRYPOINT ["govledger"]
CMD ["serve"]
