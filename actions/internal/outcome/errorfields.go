package outcome

import (
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// errorField says how a field with a certain name reports an error.
type errorField struct {
	// isError tests the field's value. It is nil for a field that only explains an error.
	isError func(value any) bool
	// inRecord says where it still counts in a record, which is an object with an id of its own.
	inRecord scope
}

// scope says in which replies a field of a record counts as an error.
type scope int

const (
	nowhere scope = iota
	inSteps
	everywhere
)

// errorFields has the fields that can report or explain an error, by normalized name.
var errorFields = func() map[string]errorField {
	all := map[string]errorField{}
	add := func(m errorField, names ...string) {
		for _, name := range names {
			all[name] = m
		}
	}
	add(errorField{isFalse, everywhere}, "ok", "success", "successful", "succeeded", "issuccess", "issuccessful")
	add(errorField{isErrorWord, everywhere}, "object")
	add(errorField{isSet, inSteps}, "error", "errors", "err", "iserror", "haserror", "haserrors", "exception", "fault",
		"errormessage", "errormessages", "errormsg", "errmsg", "errordescription")
	add(errorField{isErrorCode, inSteps}, "errorcode", "errcode", "errno")
	add(errorField{isErrorStatus, inSteps}, "status", "stat", "statuscode", "httpstatus", "httpstatuscode", "httpcode")
	add(errorField{isErrorWord, inSteps}, "result", "outcome")
	add(errorField{isErrorStatus, nowhere}, "code", "responsecode", "type", "state")
	add(errorField{isSet, nowhere}, "failed", "failure", "failures")
	add(errorField{}, "message", "msg", "detail", "details", "description", "reason", "title")
	return all
}()

var (
	separators   = strings.NewReplacer("_", "", "-", "", " ", "")
	errorWords   = []string{"error", "err", "errored", "fail", "failed", "failure", "nok", "notok", "ko"}
	noErrorWords = []string{"", "false", "null", "none", "ok", "success", "noerror", "noerrors"}
	zero         = regexp.MustCompile(`^0+(\.0+)?$`)
	errorStatus  = regexp.MustCompile(`^[45]\d\d( [A-Z]|$)`)
)

// normalize lowercases a name and drops its separators, so that errorCode, error_code and Error-Code are the
// same.
func normalize(name string) string { return strings.ToLower(separators.Replace(name)) }

func isFalse(value any) bool {
	text, _ := expr.Scalar(value)
	return normalize(text) == "false" || text == "0"
}

func isErrorWord(value any) bool {
	text, _ := value.(string)
	return slices.Contains(errorWords, normalize(text))
}

func isErrorStatus(value any) bool {
	text, _ := expr.Scalar(value)
	return errorStatus.MatchString(text) || isErrorWord(value)
}

func isErrorCode(value any) bool {
	text, _ := expr.Scalar(value)
	return isSet(value) && text != "200"
}

// isSet reports whether a value holds anything but ways of saying "none", as {"code": 0, "message": ""} does.
func isSet(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, isSet)
	case map[string]any:
		for _, item := range v {
			if isSet(item) {
				return true
			}
		}
		return false
	}
	text, _ := expr.Scalar(value)
	return !zero.MatchString(text) && !slices.Contains(noErrorWords, normalize(text))
}

// object holds the parts of a JSON object that bear on whether it reports an error.
type object struct {
	fields []field
	// isRPC is set for a JSON-RPC reply, whose id is the request's.
	hasID, isRPC, inList bool
}

type field struct {
	errorField
	name  string
	value any
}

// reportsError reports whether any field that counts for this purpose shows an error.
func (o *object) reportsError(purpose Purpose) bool {
	needed := nowhere
	switch {
	case o.isRPC:
	case o.inList && purpose == Lookup:
		return false
	case o.hasID && purpose == Lookup:
		needed = everywhere
	case o.hasID:
		needed = inSteps
	}
	return slices.ContainsFunc(o.fields, func(f field) bool {
		return f.isError != nil && f.inRecord >= needed && f.isError(f.value)
	})
}

// errorText quotes the fields that report or explain the error.
func (o *object) errorText() string {
	var parts []string
	for _, f := range o.fields {
		text, isScalar := expr.Scalar(f.value)
		if !isScalar {
			data, _ := approval.Encode(f.value) // which was decoded from JSON
			text = string(data)
		}
		if isSet(f.value) || f.isError != nil && f.isError(f.value) {
			parts = append(parts, f.name+": "+text)
		}
	}
	return strings.Join(parts, ", ")
}
