// Package config reads assent.yaml, checks it, and builds all that comes from it.
//
// There are two levels. Read returns a File, which needs no secrets, and is enough for the commands
// that work on the data folder. Load returns a Config, which adds the connectors, actions, sign-in and
// channels that a server runs with. Neither changes once it has been returned, and neither contacts anything.
//
// Each section of the file has a Go file of its name here. A section's keys and defaults belong to the
// package that uses them, such as actions or auth; this package checks how the sections fit together.
// Package yamlstrict does the decoding.
package config
