.PHONY: build run test test-all eval lint generate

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

# A scripted agent does tasks through the built binary. Fails on a loop, or over a task's budget.
eval:
	go test -C cmd/assent -tags eval -run '^TestEval$$'

lint:
	go vet -tags outside,eval ./...
	golangci-lint run --build-tags outside,eval

# After changing a .templ file. The result is committed, so that go install needs nothing else.
generate:
	go tool templ fmt web
	go tool templ generate -path web
