package catalog

// Partition places each of a model's rows on a time axis.
type Partition struct{}
