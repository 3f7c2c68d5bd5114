# The image for `bench --kube`, and for running the lab inside a cluster. See docs/kube.md.
# It has no Java, so it tests other clusters and boots none but kfake.

# librdkafka is linked against glibc, so both must be of one distribution's release.
ARG BUILD_IMAGE=golang:1.26-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN go build -ldflags "-X kafkalab/harness/internal/setup.release=${VERSION}" -o /out/kafkalab ./cmd/kafkalab

# The lab needs a shell, which ends its child processes if it is killed.
FROM ${BASE_IMAGE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
WORKDIR /opt/kafkalab
COPY --from=build /out/kafkalab bin/
COPY scripts/common.sh scripts/nightly.sh scripts/
ENV PATH=/opt/kafkalab/bin:$PATH KAFKALAB_HOME=/tmp/kafkalab
USER 65532:65532
ENTRYPOINT ["kafkalab"]
