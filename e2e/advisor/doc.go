// Package advisor tests that Cubist designs cubes by itself: cubist init, cubist advise and advisor: auto.
package advisor
