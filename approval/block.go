package approval

import "encoding/json"

// BlockKind says how a Block is shown.
type BlockKind string

const (
	FactsBlock   BlockKind = "facts"   // Items, as labelled values
	MoneyBlock   BlockKind = "money"   // Text, an amount with its currency, large
	ListBlock    BlockKind = "list"    // Items, as rows of a name (Label) and a remark (Value)
	TextBlock    BlockKind = "text"    // Text, as prose
	CodeBlock    BlockKind = "code"    // Text, in a fixed-width font
	JSONBlock    BlockKind = "json"    // Text, any JSON, as labelled groups, lists and tables
	TableBlock   BlockKind = "table"   // Table, with its changed cells marked
	DiffBlock    BlockKind = "diff"    // Text, the hunks of a unified diff
	HTMLBlock    BlockKind = "html"    // Text, as an inert preview and as source
	WarningBlock BlockKind = "warning" // Text, ahead of everything else
)

// Block is a piece of a step's description that a page can show without knowing the connector.
type Block struct {
	Kind  BlockKind `json:"kind"`
	Label string    `json:"label,omitempty"`
	Text  string    `json:"text,omitempty"`
	Items []Item    `json:"items,omitempty"`
	Table *Table    `json:"table,omitempty"`
	// Labels name and order a JSONBlock's fields. A block that is just the step's arguments gets them
	// from the operation's schema.
	Labels []Label `json:"labels,omitempty"`
	// Folded is for background, which is shown on request. Nothing that the step sends is folded.
	Folded bool `json:"folded,omitempty"`
}

// Item is one row of a Block.
type Item struct {
	Label string `json:"label"`
	Value string `json:"value,omitempty"`
}

// Label names a field of some JSON for people.
type Label struct {
	// Path is the field's keys, joined by dots. It passes through lists, so items.sku names a column.
	Path string `json:"path"`
	// Title may be empty. The label then only gives the field its place in the order.
	Title string `json:"title,omitempty"`
}

// Table is the content of a TableBlock. Each row has a cell for each column.
type Table struct {
	Columns []string `json:"columns"`
	Rows    [][]Cell `json:"rows"`
}

// Cell is one value in a Table, as JSON.
type Cell struct {
	Value json.RawMessage `json:"value,omitempty"`
	// Was is set if the step changes the cell, and is the value before.
	Was json.RawMessage `json:"was,omitempty"`
	// Note and WasNote are Assent's own words about Value and Was, such as "new id" or "hidden". Each is shown
	// apart from its value, or alone if there is none. A cell with a WasNote is changed, even without Was.
	Note    string `json:"note,omitempty"`
	WasNote string `json:"was_note,omitempty"`
}
