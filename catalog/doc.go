// Package catalog owns definitions, segments, jobs and users, as a series of immutable versions.
package catalog
