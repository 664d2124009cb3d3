// Package e2e owns the tests that send suites of queries to the real binary and to PostgreSQL, and compare the answers.
package e2e
