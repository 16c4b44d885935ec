// Package e2e tests the built assent command: what it prints, kills and signals, limits on memory,
// descriptors and disk, browsers, replicas, released stores and release archives.
//
// A test that needs none of those belongs beside its code, on a server in process. See testdata/fixture.
package e2e
