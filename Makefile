.PHONY: bench build dist run test test-race torture fuzz eval hosts peers upgrade lint apidiff release-api generate

build:
	go build -o bin/assent ./cmd/assent

TARGETS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

# Static archives and their checksums, in dist/. The version is git's tag or commit, unless VERSION is set.
dist:
	go run ./cmd/assent/internal/dist -version '$(VERSION)' $(TARGETS)

# The first run writes a starter config into local/, which git ignores.
run: build
	@mkdir -p local
	@cd local && exec ../bin/assent serve

# Many tests mostly wait, so more run at once than a small machine has cores.
TEST = go test -vet=off -parallel 4 -tags '$(TAGS)'

# The packages whose code is mostly about concurrency. The race detector runs their tests, except the SLOW ones.
CONCURRENT = ./approval ./approval/notify ./store/... ./actions/connector/upstream ./actions/internal/token \
	./cmd/assent/server ./cmd/assent/internal/bridge
SLOW = $(shell grep '^[A-Z]' .ci/slow-tests.txt | paste -sd '|' -)
WITH_SLOW = $(sort $(dir $(shell grep -rlE '^func ($(SLOW))\b' $(CONCURRENT:/...=))))

# The packages with a little concurrency, and those of their tests that start goroutines. The race detector runs only these.
PARTLY = ./actions ./actions/tools ./web/auth
RACING = $(shell awk -F '[^[:alnum:]_]' '/^func /{f = $$2} f ~ /^Test/ && /\tgo |\.Go[^a-z]|ConfirmTwentyTimes/{print f}' $(PARTLY:=/*_test.go) | uniq | paste -sd '|' -)

# With make test test-race, the first leaves out what the second runs.
WITH_RACE = $(filter test-race,$(MAKECMDGOALS))
RACED = $(if $(WITH_RACE),$(shell go list $(CONCURRENT)))

# Needs only Go. TAGS=outside adds the tests that need other programs, which .ci/run installs.
# The packages that take longest start first.
test:
	@$(TEST) $(if $(WITH_RACE),-skip '^($(RACING))$$') $(filter-out $(RACED),$(shell go list ./cmd/assent/e2e ./web ./actions/tools ./actions/oauth ./...))

# The detector then clears its memory in place of mapping it anew, which saves a third of its time.
test-race: export GORACE = clear_shadow_mmap_threshold=1073741824
test-race:
	@CGO_ENABLED=1 $(TEST) -race -skip '^($(SLOW))$$' $(CONCURRENT)
	@CGO_ENABLED=1 $(TEST) -race -run '^($(RACING))$$' $(PARTLY)
	@$(TEST) -run '^($(SLOW))$$' $(WITH_SLOW)

KILLS = 500
SEED = 1

# Kills the built binary under load, and checks every promise after each restart. make test does so 8 times.
# TAGS=outside adds replicas on PostgreSQL, with a tenth of the kills.
# Several stores run at once, since each often waits. The timeout allows ten minutes, and two seconds a kill.
torture:
	go test -C cmd/assent/e2e -tags '$(TAGS)' -run '^TestTorture' -v -parallel 6 -timeout $$((600 + 2 * $(KILLS)))s -kills $(KILLS) -seed $(SEED)

# A count, since go test can report its own deadline as a failure when given a time.
FUZZTIME = 100000x

# Runs each fuzz target in turn. make test runs only their seeds, and the inputs that once failed. It leaves out the
# targets with the tag fuzz, whose packages have no other tests to link.
fuzz:
	@git grep -o '^func Fuzz\w*' | sed 's,/[^/]*:func , ,' | while read -r dir name; do \
		echo "$$name" && go test -tags fuzz "./$$dir" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s || exit 1; \
	done

# A scripted agent does tasks through the real server. Fails on a loop, or over a task's budget.
eval:
	go test -C actions/tools -vet=off -tags eval -run '^TestEval$$'

HOSTS = $(CURDIR)/cmd/assent/testdata/hosts

# Drives the real Claude Code and Codex with a stand-in model, cut off from the network. Needs Linux with user
# namespaces, ip and Node 22. The build comes first, since it may have modules to download.
hosts: build
	cd $(HOSTS) && npm ci --no-audit --no-fund
	go test -C cmd/assent/e2e -vet=off -tags hosts -exec $(HOSTS)/offline -run '^TestHosts' -v

# Tests against a real ntfy server and OpenID provider on loopback, and against each test account that the
# environment names; see docs/evidence.md. Needs ntfy, mailpit and Node 22.
peers:
	cd cmd/assent/testdata/oidc && npm ci --no-audit --no-fund
	go test -C cmd/assent/e2e -vet=off -tags outside,peers -run '^Test(Peer|Account)' -count 1 -timeout 10m -v

# Speed and memory, in turn with two yardsticks. It takes about a quarter of an hour, and needs Linux and Node.
bench:
	go run ./cmd/assent/internal/bench $(FLAGS)

lint:
	golangci-lint run --build-tags outside,eval,hosts,peers,fuzz ./... ./cmd/assent/testdata/fixture

APIDIFF = GOFLAGS="$$GOFLAGS -tags=outside" go run golang.org/x/exp/cmd/apidiff -m
MODULE = $(shell go list -m)

# Fails if an exported name of the last release has changed. By itself, apidiff would exit 0.
apidiff:
	@changes=$$($(APIDIFF) -incompatible .ci/release.api $(MODULE)) && [ -z "$$changes" ] || { echo "$$changes"; exit 1; }

RELEASE = b47b274

# Builds the last release, leaves work open under it, and finishes that under today's binary. Needs Chromium and PostgreSQL.
upgrade:
	go test -C cmd/assent/e2e -vet=off -tags outside -run '^TestUpgradeFromTheRelease$$' -v -release $(RELEASE)

# Records this commit's API as the last release's.
release-api:
	$(APIDIFF) -w .ci/release.api $(MODULE)

# After changing a .templ file. The result is committed, so that go install needs nothing else.
# Unlike go tool, go run keeps GOFLAGS, and so shares the build cache.
TEMPL = go run github.com/a-h/templ/cmd/templ
generate:
	$(TEMPL) fmt web
	$(TEMPL) generate -path web
