package driver

import (
	"regexp"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// Raise gives the SQL that fails with a SQLSTATE and the text that the SQL message computes.
func Raise(code, message string) string {
	return "error('" + raisePrefix + code + "' || " + message + ")"
}

const raisePrefix = "SQLSTATE "

// knownErrors are DuckDB's messages that PostgreSQL has its own words for. The first match counts.
var knownErrors = []struct {
	pattern       *regexp.Regexp
	code, message string
}{
	{regexp.MustCompile(`^Division by zero`), pgerrcode.DivisionByZero, "division by zero"},
	{regexp.MustCompile(`^More than one row returned`), pgerrcode.CardinalityViolation, "more than one row returned by a subquery used as an expression"},
	{regexp.MustCompile(`^Overflow in \w+ of DECIMAL|^Overflow in HUGEINT`), pgerrcode.FeatureNotSupported, tooManyDigits},
	{regexp.MustCompile(`^(Casting value|Could not (cast|convert)) .* DECIMAL\(38,`), pgerrcode.FeatureNotSupported, tooManyDigits},
	{regexp.MustCompile(`^(Casting value|Could not cast) .* DECIMAL`), pgerrcode.NumericValueOutOfRange, "numeric field overflow"},
	{regexp.MustCompile(`^(Overflow in \w+ of|Failed to cast decimal .* to type|Type .* destination type) INT16`), pgerrcode.NumericValueOutOfRange, "smallint out of range"},
	{regexp.MustCompile(`^(Overflow in \w+ of|Failed to cast decimal .* to type|Type .* destination type) INT32`), pgerrcode.NumericValueOutOfRange, "integer out of range"},
	{regexp.MustCompile(`^(Overflow in \w+ of|Failed to cast decimal .* to type|Type .* destination type) INT64`), pgerrcode.NumericValueOutOfRange, "bigint out of range"},
	{regexp.MustCompile(`^Overflow (in|on) (negation|division|abs)`), pgerrcode.NumericValueOutOfRange, "integer out of range"},
	{regexp.MustCompile(`^Type DOUBLE .* destination type FLOAT|^(STDDEV|VAR)\w* is out of range`), pgerrcode.NumericValueOutOfRange, "value out of range: overflow"},
	{regexp.MustCompile(`^Like pattern must not end`), pgerrcode.InvalidEscapeSequence, "LIKE pattern must not end with escape character"},
	{regexp.MustCompile(`(?i)^interval cannot be 0`), pgerrcode.InvalidParameterValue, "step size cannot equal zero"},
	{regexp.MustCompile(`^cannot take square root`), pgerrcode.InvalidArgumentForPowerFunction, "cannot take square root of a negative number"},
	{regexp.MustCompile(`^cannot take logarithm of zero`), pgerrcode.InvalidArgumentForLogarithm, "cannot take logarithm of zero"},
	{regexp.MustCompile(`^cannot take logarithm`), pgerrcode.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number"},
	{regexp.MustCompile(`^input value .* is out of range for numeric function|^A(SIN|COS) is undefined`), pgerrcode.NumericValueOutOfRange, "input is out of range"},
	{regexp.MustCompile(`^Argument for ntile`), pgerrcode.InvalidArgumentForNtileFunction, "argument of ntile must be greater than zero"},
	{regexp.MustCompile(`(?i)^(date|timestamp|interval)\b.* out of range|^Overflow in timestamp`), pgerrcode.DatetimeFieldOverflow, "date/time value out of range"},
	{regexp.MustCompile(`^(could not allocate|failed to (allocate|pin)) `), pgerrcode.OutOfMemory, "the embedded engine needs more than --query-memory and --build-memory together"},
	{regexp.MustCompile(`^Max expression depth|^Maximum tree depth`), pgerrcode.StatementTooComplex, "stack depth limit exceeded"},
}

const tooManyDigits = "a numeric of more than 38 digits is not supported here"

// classCodes give a SQLSTATE to the rest. What DuckDB cannot plan is a query that PostgreSQL could, so it is a refusal.
var classCodes = map[string]string{
	"Binder":          pgerrcode.FeatureNotSupported,
	"Not implemented": pgerrcode.FeatureNotSupported,
	"Conversion":      pgerrcode.InvalidTextRepresentation,
	"Out of Range":    pgerrcode.NumericValueOutOfRange,
	"Invalid Input":   pgerrcode.DataException,
	"Out of Memory":   pgerrcode.OutOfMemory,
	"IO":              pgerrcode.IOError,
	"Permission":      pgerrcode.InsufficientPrivilege,
}

// splitMessage separates an error's class from its text, and drops the excerpt of SQL that the user never wrote.
func splitMessage(message string) (class, text string) {
	class, text, found := strings.Cut(message, " Error: ")
	if !found {
		class, text = "", message
	}
	text, _, _ = strings.Cut(text, "\n\nLINE ")
	return class, text
}

func translateError(class, text string) *sqlerr.Error {
	if raised, ok := strings.CutPrefix(text, raisePrefix); ok && len(raised) >= len(pgerrcode.DataException) {
		return sqlerr.New(raised[:len(pgerrcode.DataException)], "%s", raised[len(pgerrcode.DataException):])
	}
	for _, known := range knownErrors {
		if known.pattern.MatchString(text) {
			return sqlerr.New(known.code, "%s", known.message)
		}
	}
	code, known := classCodes[class]
	if !known {
		code = pgerrcode.InternalError
	}
	first, rest, _ := strings.Cut(text, "\n")
	return sqlerr.New(code, "%s", first).WithDetail("%s", strings.TrimSpace(rest))
}
