package email

import "encoding/json"

const description = "Send one email, as plain text, HTML or both, with optional attachments. " +
	"The approver sees every recipient, the whole body and each attachment. The sender is fixed. " +
	"A message has at most 100 recipients over to, cc and bcc; if the mail server refuses one, nobody gets it."

const schema = `{
  "type": "object",
  "additionalProperties": false,
  "required": ["to", "subject"],
  "properties": {
    "to": {
      "description": "The recipients, one per item: ada@example.com or Ada Lovelace <ada@example.com>.",
      "type": "array", "minItems": 1, "maxItems": 100,
      "items": {"type": "string", "maxLength": 500}
    },
    "cc": {
      "description": "Recipients of a copy, one per item.",
      "type": "array", "maxItems": 100,
      "items": {"type": "string", "maxLength": 500}
    },
    "bcc": {
      "description": "Recipients hidden from the others, but not from the approver, one per item.",
      "type": "array", "maxItems": 100,
      "items": {"type": "string", "maxLength": 500}
    },
    "reply_to": {
      "description": "Where replies go in place of the sender: one address, or a list with one per item.",
      "type": ["array", "string"], "maxItems": 10, "maxLength": 500,
      "items": {"type": "string", "maxLength": 500}
    },
    "subject": {
      "description": "One line in any language, as the reader should see it, not MIME-encoded.",
      "type": "string", "minLength": 1, "maxLength": 998
    },
    "text": {
      "description": "The body as plain text. Give text, html or both.",
      "type": "string", "maxLength": 16777216
    },
    "html": {
      "description": "The body as HTML, which most mail programs show in place of text.",
      "type": "string", "maxLength": 16777216
    },
    "attachments": {
      "description": "Files to attach, by content, never by path or URL. The whole call must fit in 16 MiB.",
      "type": "array", "maxItems": 100,
      "items": {
        "type": "object",
        "additionalProperties": false,
        "required": ["filename", "content_base64"],
        "properties": {
          "filename": {
            "description": "The name that the recipient sees, such as invoice.pdf, without a folder.",
            "type": "string", "minLength": 1, "maxLength": 255
          },
          "content_type": {
            "description": "The media type, such as application/pdf. If left out, it follows from the name.",
            "type": "string", "maxLength": 200
          },
          "content_base64": {
            "description": "The file's bytes in standard base64, with padding.",
            "type": "string", "maxLength": 16777216
          }
        }
      }
    }
  }
}`

type arguments struct {
	To          []string     `json:"to"`
	Cc          []string     `json:"cc"`
	Bcc         []string     `json:"bcc"`
	ReplyTo     oneOrMany    `json:"reply_to"`
	Subject     string       `json:"subject"`
	Text        string       `json:"text"`
	HTML        string       `json:"html"`
	Attachments []attachment `json:"attachments"`
}

// oneOrMany decodes from a string or a list of strings.
type oneOrMany []string

func (l *oneOrMany) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(l))
	}
	*l = oneOrMany{""}
	return json.Unmarshal(data, &(*l)[0])
}

type result struct {
	MessageID  string `json:"message_id"`
	Recipients int    `json:"recipients"`
	// ServerReply often holds the server's queue id.
	ServerReply string `json:"server_reply,omitempty"`
	File        string `json:"file,omitempty"`
}
