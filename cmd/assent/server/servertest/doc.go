// Package servertest runs the real server inside a test, with a store in a temporary folder.
// It is for Assent's own packages, and for the authors of connectors.
//
// A Server is called by an Agent, which is the official MCP client, and by a Person, which is a
// browser without JavaScript:
//
//	s := servertest.New(t, config)
//	s.Start()
//	bot := s.Agent(key)
//	r := bot.Prepare("send_email", arguments)
//	s.Person("ana@example.com").Approve(r)
//	result := bot.Confirm(r)
//
// A method that returns no error ends the test if it fails. docs/extending.md has a whole test.
package servertest
