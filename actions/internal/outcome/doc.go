// Package outcome decides from a provider's reply whether a step succeeded, failed or is in doubt.
//
// Connectors reach their default verdict with [IsRefusal], for statuses that prove that nothing happened
// (refusal.go), and [Scan], for errors in a reply that looks successful (scan.go, errorfields.go). Package
// actions then applies the operator's succeeded_if and failed_if with [Conditions.Decide] (outcome.go).
package outcome
