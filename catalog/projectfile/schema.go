package projectfile

import (
	"encoding/json"
	"reflect"
)

type object = map[string]any

// Schema gives a JSON Schema for editors. It follows from the structs that Parse fills, so the two agree on every key.
// What a single value may be is left to Parse, since any can be ${NAME}.
func Schema() ([]byte, error) {
	schema := schemaOf(reflect.TypeFor[File]())
	schema["$schema"], schema["title"], schema["type"] = "http://json-schema.org/draft-07/schema#", "A Cubist project file", "object"
	return json.MarshalIndent(schema, "", "  ")
}

var scalarTypes = []string{"string", "number", "boolean"}

func schemaOf(t reflect.Type) object {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	target := reflect.New(t)
	switch target.Interface().(type) {
	case literal:
		return object{"type": append([]string{"null"}, scalarTypes...)}
	case *Columns:
		return object{"type": []string{"object", "null"}, "additionalProperties": object{"type": "string"}}
	}
	if t.Kind() == reflect.Slice {
		return object{"type": []string{"array", "null"}, "items": schemaOf(t.Elem())}
	}
	fields, _ := fieldsOf(target.Elem())
	properties, required := object{}, []string{}
	for _, f := range fields {
		property := schemaOf(f.target.Type())
		if properties[f.key], property["description"] = property, f.help; f.is("single") {
			orScalar(property)
		}
		if f.is("required") {
			required = append(required, f.key)
		}
	}
	schema := object{"type": []string{"object", "null"}, "properties": properties, "required": required, "additionalProperties": false}
	if fields[0].is("alone") {
		orScalar(schema)
	}
	return schema
}

func orScalar(schema object) { schema["type"] = append(schema["type"].([]string), scalarTypes...) }
