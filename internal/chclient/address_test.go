package chclient

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Address{
		"clickhouse://h":      {Host: "h:9000", Database: "default", User: "default"},
		"clickhouse://h:9440": {Host: "h:9440", Database: "default", User: "default", Secure: true},
		"clickhouse://h?ca=f": {Host: "h:9440", Database: "default", User: "default", Secure: true, CA: "f"},
		"ClickHouse://u:p%40ss@[::1]/d/?secure=true&cluster=c": {Host: "[::1]:9440", Database: "d", User: "u", Password: "p@ss", Secure: true, Cluster: "c"},
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%s gave %#v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"clickhouse://h:8123/d": "HTTP port", "http://u:secret@h/d": "must have the form", "clickhouse://u:secret#@h/d": "percent-encoded",
		"clickhouse://h/d?secure=maybe": "true or false", "clickhouse://h/d?cluster=c;secure=true": "NAME=VALUE", "clickhouse://h?ca=f&secure=0": "turns off",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
