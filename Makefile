GOLANGCI_VERSION := v2.15.0
ACTIONLINT_VERSION := v1.7.12
APIDIFF_VERSION := v0.0.0-20261211212107-2c960c75c82f
GOLANGCI := bin/tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
ACTIONLINT := bin/tools/actionlint-$(ACTIONLINT_VERSION)/actionlint
APIDIFF := bin/tools/apidiff-$(APIDIFF_VERSION)/apidiff

.PHONY: lab build clients examples test-services test-guides test test-long test-clients test-unit test-docker test-targets test-kube test-oracles test-dist test-released release-snapshot test-race endurance fuzz lint docs cross dist nightly baseline bench-lab bench-peers bench-partition bench-checker bench-gate bench-hunt

# Variables given on the command line, such as ARGS, TARGET and CONFIG, reach
# the scripts through the environment.

# Boots Kafka, runs the core suite with both clients, and stops Kafka.
lab: build
	@scripts/lab.sh

build:
	go build -o bin/kafkalab ./cmd/kafkalab

# The drivers for sarama, kafka-go and kafkajs, for --client exec:bin/clients/NAME. The last needs npm.
clients: examples/clients/kafkajs/node_modules
	for name in sarama kafka-go; do go -C examples/clients/$$name build -o "$(CURDIR)/bin/clients/$$name" . || exit; done
	ln -sf ../../examples/clients/kafkajs/driver.js bin/clients/kafkajs

examples/clients/kafkajs/node_modules: examples/clients/kafkajs/package-lock.json
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund && touch node_modules

# The services in Java under examples/chaos.
examples:
	for name in streams spring; do mvn --batch-mode --quiet --file examples/chaos/$$name compile dependency:copy-dependencies || exit; done

# The folders of harness/tests that play whole scenarios, hunts and benchmarks, or boot a broker for each kind of target.
LONG := chaos hunt broken bench engines clients secured targets

# One package at a time: several of them boot clusters.
test:
	go test -p 1 -timeout 30m $$(go list ./... | grep -vxF $(addprefix -e kafkalab/harness/tests/,$(LONG)))

test-long:
	go test -p 1 -timeout 30m $(addprefix ./harness/tests/,$(LONG))

# The tests that need no Kafka.
test-unit:
	go test -short ./...

test-docker: build
	scripts/test-docker.sh $(STAGES)

# The compat suite on librdkafka's mock cluster and on Kafka 3.9, and a run with only the documented ACLs.
test-targets:
	go test -tags targets -timeout 30m ./harness/tests/targets -run TestReal $(if $(EXPERIMENTS),-experiments "$(EXPERIMENTS)")

# Every driver's conformance, with the oldest Java client too, and the core suite with Java.
test-clients: build clients
	out=$$(mktemp -d) && bin/kafkalab conform --client java,java@2.8.2,exec:bin/clients/sarama,exec:bin/clients/kafka-go,exec:bin/clients/kafkajs --out "$$out/conform" && \
		bin/kafkalab run --client java --out "$$out/core" && rm -r "$$out"

# The Streams, Spring and HTTP examples, and their broken twins.
test-services: build examples
	scripts/test-services.sh

# Runs the commands in docs/guides as they are typed there.
test-guides:
	go test ./harness/tests/docs -run TestTheGuidesCommandsRun -timeout 30m -guides

test-kube:
	scripts/test-kube.sh

# Holds each partitioner's model against the real library.
test-oracles:
	scripts/test-oracles.sh

# Runs the core suite from an unpacked archive, as a user who is not root.
test-dist:
	scripts/test-dist.sh

# Holds the public packages, the commands and users' stored files to the last release. apidiff exits with 0 whatever it finds.
test-released: $(APIDIFF)
	broken=$$($(APIDIFF) -m -incompatible harness/tests/released/testdata/api.zip kafkalab) && printf '%s' "$$broken" && test -z "$$broken"
	go test ./harness/cli -run TestReleased
	go test ./harness/tests/released

# Records this checkout as that release; see docs/contributing/releasing.md.
release-snapshot: build $(APIDIFF)
	scripts/release-snapshot.py $(APIDIFF) $(if $(FROM),--run "$(FROM)")

# The same tests under the race detector, which makes the program that they start stop at a race.
test-race:
	GORACE=halt_on_error=1 go test -race -p 1 -timeout 60m ./...

# Runs the suites again and again; see docs/contributing/testing.md.
endurance: build
	scripts/endurance.sh

fuzz:
	scripts/fuzz.sh

lint: $(GOLANGCI) $(ACTIONLINT) examples/clients/kafkajs/node_modules
	go vet ./...
	$(GOLANGCI) run
	for module in scripts/oracles/go examples/labtest $(addprefix examples/clients/,protocol sarama kafka-go); do (cd $$module && go vet ./... && "$(CURDIR)/$(GOLANGCI)" run) || exit; done
	tools=$$(scripts/python-env.sh) && for folder in examples/chaos/python examples/chaos/http scripts; do \
		(cd $$folder && "$$tools/ruff" check --no-cache . && "$$tools/mypy" --strict --cache-dir /dev/null .) || exit; done
	scripts/lint-java.sh
	npm --prefix examples/clients/kafkajs run --silent lint
	shellcheck -x .ci/run scripts/*.sh
	$(ACTIONLINT)

$(GOLANGCI):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(ACTIONLINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)

$(APIDIFF):
	GOBIN="$(CURDIR)/$(@D)" go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# Writes the pages of experiments and flags, and the faults in the scenarios' schema, from the code.
docs: build
	bin/kafkalab list --format markdown > docs/reference/experiments.md
	go test ./harness/cli -run TestThePageOfFlagsIsCurrent -update
	go test ./harness/internal/chaos/scenario -run TestTheSchemaHasTheTableOfFaults -update

# Checks that macOS builds. Without cgo there is no librdkafka.
cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -o bin/darwin-arm64/kafkalab ./cmd/kafkalab

# Builds the release archives; see docs/contributing/releasing.md.
dist:
	scripts/dist.sh

nightly: build
	@scripts/nightly.sh

baseline: build
	@scripts/baseline.sh

# Times a boot and the core suite; see docs/measurements.md.
bench-lab:
	go test ./harness/tests/clusters -run '^$$' -bench BenchmarkLab -benchtime 1x -count $(or $(COUNT),3) -timeout 1h

# The load engines beside their peers, on one broker; see docs/measurements.md.
bench-peers: build
	go test ./harness/tests/engines -run '^$$' -bench BenchmarkPeers -benchtime 1x -timeout 1h

bench-partition:
	go test ./harness/tests/partition -run '^$$' -bench Partition -benchtime 1x

# Times the anomaly checker, and needs 2 GB of temporary space; see docs/measurements.md.
bench-checker:
	go test ./harness/check -run '^$$' -bench BenchmarkAnomalies -benchtime 1x -count $(or $(COUNT),3)

# Counts the speed gate's false alarms and misses; see docs/measurements.md.
bench-gate:
	scripts/measure-gate.sh results/gate-$$(date -u +%Y%m%d-%H%M%S)

# Counts what hunt finds of known bugs, unsafe settings and the broken targets. It takes many hours; see docs/measurements.md.
bench-hunt: build
	go test ./harness/tests/broken -run TestAHuntFindsTheDefects -v -timeout 1h -hunt
	scripts/bench-hunt.py $(ARGS)
