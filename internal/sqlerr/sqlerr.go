// Package sqlerr owns the one error type that travels from any layer to a client: a message with a SQLSTATE.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
)

// Error is an error as PostgreSQL reports it. The codes are those of package pgerrcode.
type Error struct {
	Code     string
	Message  string
	Detail   string
	Hint     string
	Position int // in characters from 1, within the client's text; 0 if there is none

	cause error
}

// New formats an error with the given SQLSTATE. A %w verb keeps its cause.
func New(code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

// Unsupported is New with 0A000.
func Unsupported(format string, args ...any) *Error {
	return New(pgerrcode.FeatureNotSupported, format, args...)
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// WithDetail returns a copy of e with the given detail.
func (e Error) WithDetail(format string, args ...any) *Error {
	e.Detail = fmt.Sprintf(format, args...)
	return &e
}

// WithHint returns a copy of e with the given hint.
func (e Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return &e
}

// At returns a copy of e with the given position.
func (e Error) At(position int) *Error {
	e.Position = position
	return &e
}

// From finds the SQLSTATE of any non-nil error. One that has none is an internal error.
func From(err error) *Error {
	var known *Error
	switch {
	case errors.As(err, &known):
		return known
	case errors.Is(err, context.Canceled):
		return &Error{Code: pgerrcode.QueryCanceled, Message: "canceling statement due to user request", cause: err}
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Code: pgerrcode.QueryCanceled, Message: "canceling statement due to statement timeout", cause: err}
	}
	return &Error{Code: pgerrcode.InternalError, Message: err.Error(), cause: err}
}

// Is reports whether err has the given SQLSTATE, or lies in the given two-character class.
func Is(err error, code string) bool {
	return err != nil && strings.HasPrefix(From(err).Code, code)
}
