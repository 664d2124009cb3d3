package rest

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

type object = map[string]any

// schemas are the document's named types.
type schemas object

var (
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
	word          = regexp.MustCompile(`[\w']+`)
)

// openAPI describes routes in OpenAPI 3.0.
func openAPI(routes []route, release string) object {
	named, paths := schemas{}, map[string]object{}
	for _, r := range routes {
		method, at, _ := strings.Cut(r.pattern, " ")
		if paths[at] == nil {
			paths[at] = object{}
		}
		paths[at][strings.ToLower(method)] = named.operation(r)
	}
	return object{
		"openapi": "3.0.3",
		"info":    object{"title": "Cubist", "version": release, "description": "Administration of a Cubist server, and queries on it."},
		"servers": []object{{"url": prefix}},
		"paths":   paths,
		"components": object{"schemas": named, "securitySchemes": object{
			"password": object{"type": "http", "scheme": "basic"},
			"token":    object{"type": "http", "scheme": "bearer"},
		}},
		"security": []object{{"password": []string{}}, {"token": []string{}}},
	}
}

func (s schemas) operation(r route) object {
	parameters := []object{}
	for _, found := range pathParameter.FindAllStringSubmatch(r.pattern, -1) {
		parameters = append(parameters, object{"name": found[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, p := range r.parameters {
		parameters = append(parameters, object{"name": p.name, "in": "query", "description": p.description, "schema": object{"type": p.kind}})
	}
	words := slices.DeleteFunc(word.FindAllString(strings.ToLower(r.summary), -1), func(w string) bool { return w == "a" || w == "the" })
	operation := object{
		"summary": r.summary, "operationId": strings.ReplaceAll(strings.Join(words, "_"), "'", ""), "parameters": parameters,
		"responses": object{
			"200":     object{"description": "Success.", "content": s.content(r.result)},
			"default": object{"description": "An error, with its SQLSTATE.", "content": s.content(content{json: reflect.TypeFor[Failure]()})},
		},
	}
	if r.body != (content{}) {
		operation["requestBody"] = object{"content": s.content(r.body)}
	}
	return operation
}

func (s schemas) content(c content) object {
	if c.json == nil {
		return object{c.media: object{"schema": object{"type": "string", "format": "binary"}}}
	}
	return object{"application/json": object{"schema": s.of(c.json)}}
}

func (s schemas) of(t reflect.Type) object {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case kind == reflect.Pointer && t.Elem().Kind() == reflect.Struct:
		return object{"nullable": true, "allOf": []object{s.of(t.Elem())}}
	case kind == reflect.Pointer:
		schema := s.of(t.Elem())
		schema["nullable"] = true
		return schema
	case kind == reflect.Slice:
		return object{"type": "array", "items": s.of(t.Elem())}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case kind == reflect.Struct:
		return s.ofStruct(t)
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind == reflect.String:
		return object{"type": "string"}
	case kind == reflect.Float64:
		return object{"type": "number", "format": "double"}
	}
	return object{"type": "integer", "format": "int64"}
}

func (s schemas) ofStruct(t reflect.Type) object {
	name := nameOf(t)
	reference := object{"$ref": "#/components/schemas/" + name}
	if s[name] != nil {
		return reference
	}
	properties, required := object{}, []string{}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if name != "" {
		s[name] = schema // before its fields, which may refer to it
	}
	for _, field := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		if properties[key] = s.of(field.Type); options == "" {
			required = append(required, key)
			schema["required"] = required
		}
	}
	if name == "" {
		return schema
	}
	return reference
}

var typeName = regexp.MustCompile(`(\w+)\.(\w+)(?:\[|\]|$)`)

// nameOf gives JobPage for rest.Page[admin.Job]. A type of any other package starts with that package's name.
func nameOf(t reflect.Type) (name string) {
	if t.Name() == "" {
		return ""
	}
	for _, part := range typeName.FindAllStringSubmatch(t.String(), -1) {
		if name = part[2] + name; part[1] != "admin" && part[1] != "rest" {
			name = strings.ToUpper(part[1][:1]) + part[1][1:] + name
		}
	}
	return name
}
