package eval

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/value"
)

// A json value is its text, and so is any part of it.
var jsonReading = table{
	"-> ->>(json, text)":  binary(func(n *node, document, key val) (val, error) { return n.jsonAt(document, "{", key) }),
	"-> ->>(json, int)":   binary(func(n *node, document, index val) (val, error) { return n.jsonAt(document, "[", index) }),
	"#> #>>(json, array)": binary(jsonAtPath),
	"json_typeof(json)": unary(func(_ *node, document val) (val, error) {
		if name := jsonTypes[opening(document.Text())]; name != "" {
			return value.OfText(name), nil
		}
		return value.OfText("number"), nil
	}),
	"json_array_length(json)": unary(func(_ *node, document val) (val, error) {
		var elements []json.RawMessage
		if opening(document.Text()) != "[" || json.Unmarshal([]byte(document.Text()), &elements) != nil {
			return value.Null, ErrDelegate
		}
		return value.OfInt(int64(len(elements))), nil
	}),
}

var jsonTypes = map[string]string{"{": "object", "[": "array", `"`: "string", "t": "boolean", "f": "boolean", "n": "null"}

func opening(document string) string {
	document = strings.TrimSpace(document)
	return document[:min(1, len(document))]
}

func jsonAtPath(n *node, document, path val) (val, error) {
	steps, err := elementsOf(path)
	if err != nil {
		return value.Null, err
	}
	return n.jsonAt(document, "{[", steps...)
}

// jsonAt follows steps through the kinds of container that open with one of the given brackets.
func (n *node) jsonAt(document val, brackets string, steps ...val) (val, error) {
	// PostgreSQL rejects a zero byte and half a surrogate pair, wherever they are.
	if text := strings.ToLower(document.Text()); strings.Contains(text, `\u0000`) || strings.Contains(text, `\ud`) {
		return value.Null, ErrDelegate
	}
	part := json.RawMessage(strings.TrimSpace(document.Text()))
	for _, step := range steps {
		if step.IsNull() || len(part) == 0 || !strings.Contains(brackets, string(part[0])) {
			return value.Null, nil
		}
		var err error
		if part, err = jsonMember(part, step); err != nil || part == nil {
			return value.Null, err
		}
	}
	text := string(part)
	switch {
	case !n.Type.Is(value.Text):
	case text == "null":
		return value.Null, nil
	case opening(text) == `"` && json.Unmarshal(part, &text) != nil:
		return value.Null, ErrDelegate
	}
	return value.OfText(text), nil
}

func jsonMember(container json.RawMessage, step val) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	if container[0] == '{' && json.Unmarshal(container, &members) == nil {
		return members[step.Text()], nil
	} else if json.Unmarshal(container, &elements) != nil {
		return nil, ErrDelegate
	}
	index := step.Int()
	if step.Kind() == value.KindText {
		var err error
		if index, err = strconv.ParseInt(strings.TrimLeft(step.Text(), " \t\n\r"), 10, 32); err != nil {
			index = int64(len(elements))
		}
	}
	if index < 0 {
		index += int64(len(elements))
	}
	if index < 0 || index >= int64(len(elements)) {
		return nil, nil
	}
	return elements[index], nil
}
