// Package bridge implements assent stdio. It lets a host that speaks MCP over standard input and output
// use an Assent server. It passes messages on as they are, and answers for itself only when the server
// does not.
//
// # Files
//
//	bridge.go   relaying and cancelling calls
//	lines.go    reading the host's input; message.go has the fields that are parsed
//	post.go     sending a message to the server
//	failure.go  what the host is told when a call gets no answer
//	offline.go  keeping the host connected while the server is down
package bridge
