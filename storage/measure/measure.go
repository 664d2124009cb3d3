// Package measure owns the mergeable states that are more than one number: sets, histograms and sketches.
package measure

import "github.com/cubist-db/cubist/internal/value"

// State summarises the rows of one group.
type State interface {
	// Add takes one row's arguments. It keeps no borrowed text.
	Add(args ...value.Value) error
	// Merge takes in another state of the same measure, and leaves that as it was.
	Merge(other State) error
	// Finish computes a function of the rows. These are the functions of each kind, with their arguments:
	//
	//	Distinct     count(); values(), an array; intersect_count(other states...)
	//	Histogram    percentile_cont(fraction, descending), percentile_disc(fraction, descending)
	//	Moments      var_pop(), var_samp(), stddev_pop(), stddev_samp()
	//	HyperLogLog  count()
	//	Digest       percentile_approx(fraction)
	//	TopN         top(k), an array of key, sum, key, sum, ... that is sure to hold the first k by descending sum, with
	//	             all their ties and every NULL sum; or NULL if the stored bounds do not prove that
	Finish(function string, args ...value.Value) (value.Value, error)
}
