# The image for `bench --kube`, and for running the lab inside a cluster. See docs/reference/kube.md.
# It has no Java, unless it is built with `--target java`. Neither image boots Apache Kafka.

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
FROM ${BASE_IMAGE} AS lab
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
WORKDIR /opt/kafkalab
COPY --from=build /out/kafkalab bin/
COPY scripts/common.sh scripts/nightly.sh scripts/
ENV PATH=/opt/kafkalab/bin:$PATH KAFKALAB_HOME=/tmp/kafkalab
USER 65532:65532
ENTRYPOINT ["kafkalab"]

# The lab fetches the Java client and compiles its driver on first use.
FROM build AS java-build
RUN apt-get update && apt-get install -y --no-install-recommends default-jdk-headless maven
RUN PATH=/out:$PATH scripts/pack-java.sh /out/java

FROM lab AS java
COPY --from=java-build /out/java /opt/kafkalab/java
ENV JAVA_HOME=/opt/kafkalab/java/runtime

FROM lab
