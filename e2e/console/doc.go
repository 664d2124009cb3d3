// Package console tests the web console in Chromium, against a real server.
package console
