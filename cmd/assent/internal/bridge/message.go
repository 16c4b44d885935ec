package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"

	strict "github.com/go-json-experiment/json"
)

// message is a line from the host, with the few fields that routing it takes.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		URI       string          `json:"uri"`
		Arguments json.RawMessage `json:"arguments"`
		RequestID json.RawMessage `json:"requestId"`
		// Proposed is initialize's protocol version. From 2026-07-28 each call has its own, in Meta.
		Proposed string `json:"protocolVersion"`
		Meta     struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`

	// line is what the server gets, so that digits and repeated keys reach it as they were.
	line []byte
	// failure is why the line cannot be sent.
	failure *failure
}

func (m *message) isCall() bool { return m.Method != "" && m.ID != nil && string(m.ID) != "null" }

func (m *message) calls(tool string) bool { return m.Method == "tools/call" && m.Params.Name == tool }

// withoutWaiting returns the same confirm with wait_seconds 0, or nil if m would not wait for a decision.
func (m *message) withoutWaiting() *message {
	arguments := struct {
		Token json.RawMessage `json:"token"`
		Wait  float64         `json:"wait_seconds"`
	}{Wait: 1}
	// Arguments that the server would refuse must not be corrected here.
	if !m.calls("confirm_request") || strict.Unmarshal(m.Params.Arguments, &arguments, strict.RejectUnknownMembers(true)) != nil ||
		arguments.Token == nil || arguments.Wait <= 0 {
		return nil
	}
	noWait := *m
	noWait.line = bytes.Replace(m.line, m.Params.Arguments, fmt.Appendf(nil, `{"token":%s,"wait_seconds":0}`, arguments.Token), 1)
	return &noWait
}

// agreedVersion returns the protocol version in the answer to initialize.
func agreedVersion(answer []byte) string {
	var a struct {
		Result struct {
			Version string `json:"protocolVersion"`
		} `json:"result"`
	}
	_ = json.Unmarshal(answer, &a) // without a version, the server assumes an old one
	return a.Result.Version
}
