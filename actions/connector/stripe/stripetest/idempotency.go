package stripetest

import (
	"net/http"
	"net/url"
)

// Fault is what goes wrong with one POST.
type Fault int

const (
	None Fault = iota

	// These stop a request before its key is looked at.

	DropBefore
	Stall // waits for Release, and then drops the request
	RateLimit
	Unauthorized
	Invalid // 400, for the parameters
	Redirect

	// These strike while a request runs, so a replay is spared them, and their answer is kept for the key.

	ErrorBefore // 500, without the effect
	ErrorAfter  // 500, with the effect
	Refuse      // 400, without the effect
	Decline
	Unfinished // leaves a payment processing, or a refund pending
	Hold       // stays in flight, before its effect, until Release

	// These spoil the answer on its way back, replayed or not.

	DropAfter
	Garble // leaves out the last byte
)

// Next queues a fault for each of the next POSTs.
func (s *Server) Next(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

// Held returns a channel that delivers once Hold or Stall has stopped a request.
func (s *Server) Held() <-chan struct{} { return s.held }

// DropKeys forgets every idempotency key, as Stripe may after 24 hours.
func (s *Server) DropKeys() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.keys)
}

// keyRecord is what Stripe keeps for a key. While the first request is in flight, it has no answer.
type keyRecord struct {
	request string
	answer  *reply
}

type creator func(url.Values, Fault) reply

func (s *Server) post(path string, create creator) {
	s.mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		fault := None
		if len(s.faults) > 0 {
			fault, s.faults = s.faults[0], s.faults[1:]
		}
		var answer reply
		switch fault {
		case DropBefore:
			panic(http.ErrAbortHandler)
		case Stall:
			s.wait()
			panic(http.ErrAbortHandler)
		case RateLimit:
			answer = refusal(http.StatusTooManyRequests, "rate_limit", "Slow down.")
		case Unauthorized:
			answer = unauthorized(r)
		case Invalid:
			answer = refusal(http.StatusBadRequest, "parameter_invalid_integer", "A parameter is wrong.")
		case Redirect:
			w.Header().Set("Location", path)
			answer.status = http.StatusTemporaryRedirect
		default:
			answer = s.runOnce(w.Header(), r, fault, create)
		}
		switch fault {
		case DropAfter:
			panic(http.ErrAbortHandler)
		case Garble:
			answer.body = answer.body[:len(answer.body)-1]
		}
		answer.write(w)
	})
}

// runOnce runs a request, unless its key is known.
func (s *Server) runOnce(header http.Header, r *http.Request, fault Fault, create creator) reply {
	key, request := r.Header.Get("Idempotency-Key"), r.URL.Path+"?"+r.PostForm.Encode()
	switch first := s.keys[key]; {
	case first == nil || key == "":
	case first.request != request:
		return apiError{Type: "idempotency_error", Message: "The key was first used with other parameters."}.reply(http.StatusBadRequest)
	case first.answer == nil:
		return refusal(http.StatusConflict, "idempotency_key_in_use", "A request with this key is still running.")
	default:
		header.Set("Idempotent-Replayed", "true")
		header.Set("Stripe-Should-Retry", "false")
		return *first.answer
	}
	kept := &keyRecord{request: request}
	s.keys[key] = kept
	kept.answer = new(s.run(r.PostForm, fault, create))
	return *kept.answer
}

func (s *Server) run(form url.Values, fault Fault, create creator) reply {
	switch fault {
	case ErrorBefore:
		return serverError()
	case ErrorAfter:
		create(form, None)
		return serverError()
	case Refuse:
		return refusal(http.StatusBadRequest, "amount_too_small", "The amount is too small.")
	case Hold:
		s.wait()
	}
	return create(form, fault)
}

// wait lets other requests in until Release.
func (s *Server) wait() {
	s.mu.Unlock()
	defer s.mu.Lock()
	s.held <- struct{}{}
	<-s.released
}
