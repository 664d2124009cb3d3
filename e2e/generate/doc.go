// Package generate compares Cubist with PostgreSQL on schemas, data, cubes and queries that follow from a seed.
package generate
