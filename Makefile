.PHONY: build run test test-all lint generate

build:
	go build -o bin/assent ./cmd/assent

# The first run writes a starter config into local/, which git ignores.
run: build
	@mkdir -p local
	@cd local && exec ../bin/assent serve

# Needs only Go.
test:
	go test ./...

# Adds the race detector, and the tests that need chromium, mailpit and stripe-mock on the PATH.
test-all:
	go test -race -tags outside ./...

lint:
	go vet -tags outside ./...
	golangci-lint run --build-tags outside

# After changing a .templ file. The result is committed, so that go install needs nothing else.
generate:
	go tool templ fmt web
	go tool templ generate -path web
