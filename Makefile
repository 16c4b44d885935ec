.PHONY: bench build dist run test test-all torture fuzz eval lint generate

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

# Needs only Go. Many tests mostly wait, so more run at once than a small machine has cores.
TEST = go test -vet=off -parallel 4
test:
	$(TEST) ./...

# Adds the race detector, and the tests that need chromium, mailpit, nginx and stripe-mock on the PATH.
test-all:
	CGO_ENABLED=1 $(TEST) -race -tags outside ./...

KILLS = 500
SEED = 1

# Kills the built binary under load, and checks every promise after each restart. make test does so 10 times.
torture:
	go test -C cmd/assent -run '^TestTorture$$' -v -timeout 2h -kills $(KILLS) -seed $(SEED)

# A count, since go test can report its own deadline as a failure when given a time.
FUZZTIME = 100000x

# Runs each fuzz target in turn. make test runs only their seeds, and the inputs that once failed.
fuzz:
	@git grep -o '^func Fuzz\w*' | sed 's,/[^/]*:func , ,' | while read -r dir name; do \
		echo "$$name" && go test "./$$dir" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s || exit 1; \
	done

# A scripted agent does tasks through the built binary. Fails on a loop, or over a task's budget.
eval:
	go test -C cmd/assent -vet=off -tags eval -run '^TestEval$$'

# Speed and memory, in turn with two yardsticks. It takes about a quarter of an hour, and needs Linux and Node.
bench:
	go run ./cmd/assent/internal/bench $(FLAGS)

lint:
	golangci-lint run --build-tags outside,eval

# After changing a .templ file. The result is committed, so that go install needs nothing else.
generate:
	go tool templ fmt web
	go tool templ generate -path web
